// A player's inventory, stats and homes, now or at a revision.

import { link } from "../../lib/address.js";
import { orElse, playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { coordinates, dateAndTime, number, placeOn } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { button, card, facts, notice } from "../../ui/parts.js";
import * as actions from "./actions.js";
import { inventoryView } from "./inventory.js";
import { restore } from "./restore.js";
import { send } from "./teleport.js";

/** @typedef {Record<string, {Value?: unknown} | null>} Stats */

const STATS = "EntityStats.Stats";
const MAIN_STATS = ["Health", "Stamina", "Mana", "Oxygen"];

/** @param {Page} page @param {Profile} player @returns {Promise<Tab>} */
export async function overviewTab(page, player) {
  const at = page.query.get("at");
  /** @type {Profile | null} */
  const past = at ? await page.get(playerPath(player.uuid), { at }) : null;
  const inventory = inventoryView();
  const details = h("div");
  const stats = h("div");
  const homes = h("div");
  /** @type {Stats} */
  let allStats = {};
  /** @type {NamedPlace[]} */
  let allHomes = [];
  let state = past ?? player;

  function draw() {
    inventory.show(state);
    redraw(details, detailsCard(state));
    redraw(stats, statsCard(allStats, state, page.mayChange && !past));
    redraw(homes, !past && homesCard(allHomes, state, page.mayChange));
  }
  const loadRest = page.derive(async () => {
    [allStats, allHomes] = await Promise.all([
      page.get(playerPath(player.uuid, "value"), { path: STATS, at }).catch(orElse({})),
      past ? [] : page.get(playerPath(player.uuid, "homes")).catch(orElse([])),
    ]);
    allStats ??= {};
    draw();
  });
  return {
    content: [
      past && pastNotice(page, past, "overview"),
      h("div", "columns", inventory.element, h("div", "stack", details, stats, homes)),
    ],
    show(now) {
      state = past ?? now;
      draw();
      return loadRest(state.revision);
    },
  };
}

/** @param {Page} page @param {Entry} state @param {string} tab */
export function pastNotice(page, state, tab) {
  return notice(
    "plain",
    `This is revision ${state.revision}, of ${dateAndTime(state.time)}.`,
    page.mayChange && button("Restore…", () => restore(state, state.revision, "everything")),
    h("a", { class: "button", href: link(["players", state.uuid, tab]) }, "Back to now"),
  );
}

/** @param {Profile} state */
function detailsCard(state) {
  return card(
    "Details",
    facts({
      Server: state.place_server,
      World: state.world ?? "the default one",
      Position: coordinates(state.position),
      "Game mode": state.game_mode,
      Life: state.dead && "left while dead",
      Revision: state.revision,
      UUID: h("span", "mono whole", state.uuid),
    }),
  );
}

/** @param {Stats} stats @param {Profile} player @param {boolean} mayChange */
function statsCard(stats, player, mayChange) {
  const value = (/** @type {string} */ name) => stats[name]?.Value;
  const text = (/** @type {unknown} */ it) => (typeof it === "number" ? number(it) : String(it));
  const names = Object.keys(stats).filter((name) => value(name) !== undefined);
  const [main, others] = [
    MAIN_STATS.filter((name) => names.includes(name)),
    names.filter((name) => !MAIN_STATS.includes(name)),
  ];
  const tile = (/** @type {string} */ name) => {
    const content = [h("span", "muted", name), h("b", {}, text(value(name)))];
    const onclick = () => actions.edit(player, `${STATS}.${name}.Value`, String(value(name)));
    return mayChange
      ? h("button", { type: "button", class: "stat", title: `Set ${name}`, "data-key": name, onclick }, content)
      : h("div", "stat", content);
  };
  const rest = facts(Object.fromEntries(others.map((name) => [name, text(value(name))])));
  return card(
    "Stats",
    names.length ? h("div", "stats", main.map(tile)) : h("p", "muted", "The game adds stats at the first login."),
    others.length > 0 && h("details", {}, h("summary", {}, `${others.length} more`), rest),
  );
}

/** @param {NamedPlace[]} homes @param {Profile} player @param {boolean} mayChange */
function homesCard(homes, player, mayChange) {
  const row = (/** @type {NamedPlace} */ { name, ...home }) =>
    h(
      "li",
      { "data-key": `home ${home.owner} ${name}` },
      icon("home"),
      h(
        "span",
        "words",
        h("bdi", {}, name),
        h("small", "muted", `${home.owner ? "Bed, " : ""}${placeOn(home, home.server)}`),
      ),
      mayChange && [
        button(`Send them to ${name}`, () => send(player, `their home ${name}`, { to: { home: name } }), {
          kind: "bare",
          icon: "pin",
        }),
        !home.owner &&
          button(`Remove ${name}`, () => actions.removeHome(player, name), { kind: "bare", icon: "trash" }),
      ],
    );
  return card(
    "Homes",
    homes.length ? h("ul", "lines", homes.map(row)) : h("p", "muted", "They have no named homes or beds."),
    mayChange && button("Set a home here", () => actions.addHome(player), { icon: "plus" }),
  );
}
