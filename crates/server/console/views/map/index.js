// The live map of one world of one server: choose a player, then click where to send them.

import { link, remember } from "../../lib/address.js";
import { orElse, playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { coordinates, counted, isSameName, nameOf, number } from "../../lib/format.js";
import { heading, messageOf, notice, select } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";
import { followMoments } from "../player/moments.js";
import { onServer, send, serverOf } from "../player/teleport.js";
import { isIn, markersOf, stretchesOf } from "./markers.js";
import { chooserCard, chosenCard, destinationsPanel } from "./panels.js";
import { surface } from "./surface.js";

/** @import {Marker, Scene} from "./markers.js" */

const MAX_MOMENTS = 1000;
const LEGEND = { online: "Online", offline: "Offline", warp: "Warp", spawn: "Spawn", home: "Home", step: "Trail" };

/** @type {Occupants} */
const NOBODY = { online: [], online_count: 0, offline: [], more_offline: false, other_servers: [] };

/** @param {Page} page */
export async function mapView(page) {
  const asked = page.query.get("player");
  /** @type {Profile | null} */
  const first = asked ? await page.get(playerPath(asked)).catch(orElse(null)) : null;
  /** @type {Scene} */
  const scene = {
    area: { server: null, world: unknownWorld("") },
    ownServer: page.status.server,
    warps: [],
    occupants: NOBODY,
    chosen: first,
    homes: [],
    steps: [],
  };
  /** @type {Server[]} */
  let servers = [];
  /** @type {World[]} */
  let worlds = [];
  /** Why the warps cannot be read. @type {unknown} */
  let warpsProblem = null;
  /** While an area is entered, parts of the scene are still of the one before, and nothing is drawn. */
  let entering = /** @type {object | null} */ ({});

  const toolbar = h("div", "toolbar");
  const problems = h("div");
  const who = h("div", "stack traveller");
  const map = surface(page.signal, { act, hintOf });
  const destinations = destinationsPanel(act);
  const followWorlds = page.feed();
  const followWarps = page.feed();
  const followOccupants = page.feed();

  /** The chosen player, if a click sends them somewhere. */
  const traveller = () => (page.mayChange ? scene.chosen : null);

  /** @param {Marker} marker */
  function hintOf({ words, position, trip }) {
    const player = traveller();
    return `${player && trip ? `Send ${nameOf(player)} to ` : ""}${words} (${coordinates(position)})`;
  }

  /** @param {Marker} marker */
  function act({ words, trip, player: other }) {
    const player = traveller();
    const { server } = scene.area;
    if (player && trip) {
      const isElsewhere = server && !isSameName(server, serverOf(player, page.status));
      send(player, isElsewhere ? `${words} on ${server}` : words, {
        ...trip,
        ...onServer(server, player, page.status),
      });
    } else if (other) {
      choose(other);
    } else if (page.mayChange) {
      toast("plain", "Choose a player first, then click where to send them.");
    }
  }

  /** @param {Entry | null} player */
  function choose(player) {
    location.hash = link(
      ["map"],
      player ? { player: player.uuid } : { server: scene.area.server, world: scene.area.world.name },
    );
  }

  /** @param {string | null} server @param {string | null} name Of the world. The default is the server's default one. */
  async function enter(server, name) {
    const own = {};
    entering = own;
    worlds = [];
    await followWorlds("api/worlds", { server }, (answer) => {
      worlds = answer;
      if (!entering) scene.area.world = worldNamed(scene.area.world.name);
      draw();
    });
    if (entering !== own) return;
    const world = worldNamed(name);
    Object.assign(scene, { area: { server, world }, warps: [], occupants: NOBODY });
    await Promise.all([
      followWarps(
        "api/warps",
        { server },
        (warps) => takeWarps(warps, null),
        (error) => takeWarps([], error),
      ),
      followOccupants(`api/worlds/${encodeURIComponent(world.name)}/players`, { server }, (occupants) => {
        scene.occupants = occupants;
        draw();
      }),
    ]);
    if (entering !== own || page.signal.aborted) return;
    entering = null;
    remember({ server, world: world.name });
    draw();
    map.lookAt(`${server}/${world.name}`.toLowerCase());
  }

  /** @param {NamedPlace[]} warps @param {unknown} problem */
  function takeWarps(warps, problem) {
    scene.warps = warps;
    warpsProblem = problem;
    draw();
  }

  /** @param {string | null} name */
  function worldNamed(name) {
    const found = name
      ? worlds.find((it) => isSameName(it.name, name))
      : (worlds.find((it) => it.default) ?? worlds[0]);
    return found ?? unknownWorld(name ?? "default");
  }

  function draw() {
    if (entering) return;
    scene.ownServer = page.status.server;
    const markers = markersOf(scene);
    const { area, chosen } = scene;
    const serverNames = distinct([area.server, ...servers.map((it) => it.name), ...scene.occupants.other_servers]);
    const worldNames = distinct([area.world.name, ...worlds.map((it) => it.name)]);
    const valueOf = (/** @type {Event} */ event) => /** @type {HTMLSelectElement} */ (event.target).value;
    redraw(
      toolbar,
      serverNames.some((name) => !isSameName(name, area.server)) &&
        select("server", area.server ? serverNames : ["", ...serverNames], area.server ?? "", {
          "aria-label": "Server",
          "data-key": "server",
          onchange: (/** @type {Event} */ event) => enter(valueOf(event) || null, null),
        }),
      select("world", worldNames, area.world.name, {
        "aria-label": "World",
        "data-key": "world",
        onchange: (/** @type {Event} */ event) => enter(area.server, valueOf(event)),
      }),
      h("span", "muted tally", tally(scene.occupants, markers)),
    );
    redraw(problems, warpsProblem !== null && notice("warn", ["The warps cannot be shown. ", messageOf(warpsProblem)]));
    map.show(markers, stretchesOf(scene));
    destinations.show(markers);
    if (chosen)
      redraw(
        who,
        chosenCard(
          chosen,
          page,
          () => map.fit(["chosen", "step"]),
          () => choose(null),
        ),
      );
  }

  /** Follows the chosen player, also into another world. @param {Profile} player */
  function followChosen({ uuid }) {
    const loadTrail = followMoments(page, uuid, MAX_MOMENTS, (steps) => {
      scene.steps = steps;
      draw();
    });
    const loadHomes = page.derive(async () => {
      scene.homes = await page.get(playerPath(uuid, "homes")).catch(orElse([]));
      draw();
    });
    function show(/** @type {Profile} */ now) {
      const before = /** @type {Profile} */ (scene.chosen);
      const [from, to] = [serverOf(before, page.status), serverOf(now, page.status)];
      scene.chosen = now;
      const hasMovedOn = !isSameName(before.world, now.world) || !isSameName(from, to);
      if (hasMovedOn && isIn(before, from, scene.area)) enter(to ?? scene.area.server, now.world);
      draw();
      return Promise.all([loadTrail(now.revision), loadHomes(now.revision)]);
    }
    return Promise.all([
      show(/** @type {Profile} */ (scene.chosen)),
      page.follow(playerPath(uuid), {}, show, page.reload),
    ]);
  }

  await page.follow("api/servers", {}, (answer) => {
    servers = answer;
    draw();
  });
  if (first) await followChosen(first);
  else who.append(await chooserCard(page, choose));
  const usualServer = (first && serverOf(first, page.status)) ?? page.status.server ?? servers[0]?.name ?? null;
  await enter(page.query.get("server") ?? usualServer, page.query.get("world") ?? first?.world ?? null);

  const about = !page.mayChange
    ? "Choose a player to see their trail"
    : first
      ? "Click a warp, a player or a point on the trail to send them there"
      : "Choose a player, then click where to send them";
  return [
    heading("Map", about),
    Boolean(asked) && !first && notice("warn", "The player who was chosen is removed or damaged."),
    problems,
    h(
      "div",
      "columns atlas",
      h("section", "card flush", toolbar, map.element, legend()),
      h("div", "stack", who, traveller() && destinations.element),
    ),
  ];
}

function legend() {
  const entry = (/** @type {[string, string]} */ [kind, label]) => h("span", {}, h("span", `key ${kind}`), label);
  return h("div", "legend muted", Object.entries(LEGEND).map(entry));
}

/** One that its server does not list, though somebody may be in it. @param {string} name @returns {World} */
const unknownWorld = (name) => ({ name, default: false, here: false, spawns: [] });

/** In order, and each once whatever its letter case. @param {(string | null)[]} names */
function distinct(names) {
  const byFolded = new Map(names.flatMap((name) => (name ? [[name.toLowerCase(), name]] : [])));
  return [...byFolded.values()].sort((a, b) => a.localeCompare(b));
}

/** @param {Occupants} occupants @param {Marker[]} markers */
function tally({ online, online_count, offline, more_offline }, markers) {
  return [
    `${number(online_count)} online${online_count > online.length ? ` (${online.length} shown)` : ""}`,
    `${more_offline ? "the latest " : ""}${offline.length} offline`,
    counted(markers.filter((marker) => marker.kind === "warp").length, "warp"),
  ].join(", ");
}
