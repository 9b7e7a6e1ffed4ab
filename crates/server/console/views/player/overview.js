// A player's inventory, stats and homes, now or at a revision.

import { link } from "../../lib/address.js";
import { orElse, playerPath } from "../../lib/api.js";
import { h, redrawing } from "../../lib/dom.js";
import { coordinates, dateAndTime, number, place } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { button, card, facts, notice } from "../../ui/parts.js";
import * as actions from "./actions.js";
import { inventoryView } from "./inventory.js";

/** @typedef {Record<string, {Value?: unknown} | null>} Stats */

const STATS = "EntityStats.Stats";
const MAIN_STATS = ["Health", "Stamina", "Mana", "Oxygen"];

/** @param {Page} page @param {Profile} player @param {(follow: (now: Profile) => unknown) => void} onSave */
export async function overviewTab(page, player, onSave) {
  const at = page.query.get("at");
  const [inventory, details, stats, homes] = [h("div", "stack"), h("div"), h("div"), h("div")];
  const drawInventory = redrawing(inventory, inventoryView);
  const drawDetails = redrawing(details, detailsCard);
  const drawStats = redrawing(stats, (/** @type {Stats} */ all) => statsCard(all, player, page.mayChange && !at));
  const drawHomes = redrawing(homes, (/** @type {NamedPlace[]} */ all) => homesCard(all, player, page.mayChange));
  let drawn = -1;
  async function draw(/** @type {Profile} */ state) {
    if (state.revision === drawn) return;
    const [allStats, allHomes] = await Promise.all([
      page.get(playerPath(player.uuid, "value"), { path: STATS, at }).catch(orElse({})),
      !at && page.get(playerPath(player.uuid, "homes")).catch(orElse([])),
    ]);
    drawn = state.revision;
    drawInventory({ containers: state.containers, items: state.items });
    drawDetails(state);
    drawStats(allStats ?? {});
    if (allHomes) drawHomes(allHomes);
  }
  /** @type {Profile} */
  const state = at ? await page.get(playerPath(player.uuid), { at }) : player;
  await draw(state);
  if (!at) onSave(draw);
  return [
    at && pastNotice(page, state, "overview"),
    h("div", "columns", inventory, h("div", "stack", details, stats, homes)),
  ];
}

/** @param {Page} page @param {Entry} state @param {string} tab */
export function pastNotice(page, state, tab) {
  return notice(
    "plain",
    `This is revision ${state.revision}, of ${dateAndTime(state.time)}.`,
    page.mayChange && button("Restore…", () => actions.restore(state, state.revision, "everything")),
    h("a", { class: "button", href: link(["players", state.uuid, tab]) }, "Back to now"),
  );
}

/** @param {Profile} state */
function detailsCard(state) {
  return card(
    "Details",
    facts({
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
      {},
      icon("home"),
      h("span", "words", h("bdi", {}, name), h("small", "muted", `${home.owner ? "Bed, " : ""}${place(home)}`)),
      mayChange && [
        button(`Send them to ${name}`, () => actions.send(player, `their home ${name}`, { to: { home: name } }), {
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
