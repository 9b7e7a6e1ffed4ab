// Finding players by what they own, where they are, or any value.

import { link } from "../lib/address.js";
import { h, redraw } from "../lib/dom.js";
import { coordinates, counted, number, sentence } from "../lib/format.js";
import { contentsInBrief } from "../ui/chests.js";
import { itemNamed } from "../ui/items.js";
import {
  card,
  empty,
  failure,
  field,
  heading,
  input,
  messageOf,
  notice,
  someOf,
  sweepFooter,
  table,
  waiting,
} from "../ui/parts.js";
import { playersTable } from "./players.js";

const SHOWN = 200;

const EXAMPLES = {
  "Who has the most ore?": { item: "Ore_*" },
  "Who is in creative mode?": { where: "Player.GameMode=Creative" },
  "Who fell out of the world?": { where: "Transform.Position.Y<0" },
};

/** @param {Page} page */
export async function findView(page) {
  const asked = Object.fromEntries(["item", "world", "where"].map((name) => [name, page.query.get(name)]));
  const results = h("section", "card flush");
  function onsubmit(/** @type {Event} */ event) {
    event.preventDefault();
    const address = link(
      ["find"],
      Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])),
    );
    if (address === location.hash) page.reload();
    else location.hash = address;
  }
  const box = (/** @type {string} */ name, /** @type {string} */ placeholder) =>
    input(name, { value: asked[name], placeholder, "data-key": name });
  const form = h(
    "form",
    { class: "row", onsubmit },
    field("Item", box("item", "Ingredient_Bar_* or an exact id")),
    field("World", box("world", "Any")),
    field("Condition", box("where", "Transform.Position.Y<0")),
    h("button", { class: "button primary", "data-key": "find" }, "Find"),
  );
  if (Object.values(asked).some(Boolean)) {
    redraw(results, waiting("Reading every player…"));
    /** @type {() => void} */
    const again = page.repeat(
      async () => {
        const startedAt = Date.now();
        const item = itemNamed(asked.item ?? "");
        const found = await page.get("api/find", { ...asked, item, limit: SHOWN });
        const tally =
          found.total > SHOWN ? `The first ${SHOWN} of ${number(found.total)}` : counted(found.total, "player");
        redraw(results, matches(found, page.status, Boolean(asked.item)), sweepFooter(tally, startedAt, again));
      },
      (error) => redraw(results, failure(error, again)),
    );
  } else {
    const examples = Object.entries(EXAMPLES).map(([label, query]) =>
      h("a", { class: "button", href: link(["find"], query) }, label),
    );
    redraw(
      results,
      empty(
        "search",
        "Ask about everybody at once",
        "Items inside bags count too, so a duplicated item can be traced.",
        examples,
      ),
    );
  }
  return [
    heading("Find", "Players by an item, their world or any value"),
    card(null, form),
    results,
    asked.item && chestsWith(page, asked.item, asked.world),
  ];
}

/** @param {{players: Entry[], unreadable: unknown[]}} found @param {Status} status @param {boolean} isCounted */
function matches({ players, unreadable }, status, isCounted) {
  const problems = h("a", { class: "button", href: link(["problems"]) }, "See why");
  return [
    unreadable.length > 0 && notice("warn", `${counted(unreadable.length, "player")} could not be searched.`, problems),
    players.length
      ? playersTable(players, status, isCounted ? "Owns" : undefined)
      : empty("search", "Nobody matches", "An item needs its whole id. End it with * to match any ending."),
  ];
}

/** The chests of this folder's worlds that hold an item. @param {Page} page @param {string} item @param {string | null} [world] */
function chestsWith(page, item, world) {
  const element = h("section", "card flush", waiting("Looking in the chests…"));
  const row = (/** @type {Chest} */ chest) => {
    const { x, y, z } = chest.position;
    const href = link(["map"], { world: chest.world, chest: [x, y, z].join() });
    const where = h("a", { href, "data-key": href }, `${chest.world} (${coordinates(chest.position)})`);
    return { key: href, cells: [where, contentsInBrief(chest)] };
  };
  /** @type {() => void} */
  const again = page.repeat(
    async () => {
      const startedAt = Date.now();
      /** @type {ChestList} */
      const { chests, unchecked } = await page.get("api/chests", { item: itemNamed(item), world });
      const tally = `In ${counted(chests.length, "saved chest")}${chests.length > SHOWN ? `. These are the first ${SHOWN}` : ""}`;
      redraw(
        element,
        unchecked.length > 0 && notice("plain", ["Not everything could be searched:", someOf(unchecked.map(sentence))]),
        chests.length > 0 && table(["Chest", "Holds"], chests.slice(0, SHOWN).map(row)),
        sweepFooter(tally, startedAt, again),
      );
    },
    (error) => redraw(element, notice("warn", ["The chests were not searched. ", messageOf(error)])),
  );
  return element;
}
