// What stands above and below the map: which area it shows, how much is in it, and what the markers mean.

import { h } from "../../lib/dom.js";
import { counted, isSameName, number } from "../../lib/format.js";
import { select } from "../../ui/parts.js";

/** @import {Marker, Scene} from "./markers.js" */

const LEGEND = {
  online: "Online",
  offline: "Offline",
  warp: "Warp",
  spawn: "Spawn",
  home: "Home",
  chest: "Chest",
  step: "Trail",
};

/**
 * @param {Scene} scene
 * @param {Server[]} servers
 * @param {World[]} worlds
 * @param {(server: string | null, world: string | null) => void} enter
 */
export function areaPickers({ area, occupants }, servers, worlds, enter) {
  /** @type {(label: string, names: string[], chosen: string, pick: (name: string) => void) => Child} */
  const picker = (label, names, chosen, pick) => {
    const onchange = (/** @type {Event} */ event) => pick(/** @type {HTMLSelectElement} */ (event.target).value);
    return h(
      "label",
      { class: "picker", "data-key": label },
      h("span", "muted", label),
      select(label.toLowerCase(), names, chosen, { onchange }),
    );
  };
  const serverNames = distinct([area.server, ...servers.map((it) => it.name), ...occupants.other_servers]);
  const worldNames = distinct([area.world.name, ...worlds.map((it) => it.name)]);
  return [
    serverNames.some((name) => !isSameName(name, area.server)) &&
      picker("Server", area.server ? serverNames : ["", ...serverNames], area.server ?? "", (name) =>
        enter(name || null, null),
      ),
    picker("World", worldNames, area.world.name, (name) => enter(area.server, name)),
  ];
}

export function legend() {
  const entry = (/** @type {[string, string]} */ [kind, label]) => h("span", {}, h("span", `key ${kind}`), label);
  return h("div", "legend muted", Object.entries(LEGEND).map(entry));
}

/** In order, and each once whatever its letter case. @param {(string | null)[]} names */
function distinct(names) {
  const byFolded = new Map(names.flatMap((name) => (name ? [[name.toLowerCase(), name]] : [])));
  return [...byFolded.values()].sort((a, b) => a.localeCompare(b));
}

/** @param {Occupants} occupants @param {Marker[]} markers */
export function tally({ online, online_count, offline, more_offline }, markers) {
  const count = (/** @type {string} */ kind) => markers.filter((marker) => marker.kind === kind).length;
  return [
    `${number(online_count)} online${online_count > online.length ? ` (${online.length} shown)` : ""}`,
    `${more_offline ? "the latest " : ""}${offline.length} offline`,
    counted(count("warp"), "warp"),
    ...(count("chest") ? [counted(count("chest"), "chest")] : []),
  ].join(", ");
}
