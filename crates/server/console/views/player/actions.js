// The plainer changes to one player: gifts, values, homes, a repair and a removal.

import { ApiError } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { nameOf } from "../../lib/format.js";
import { allItems, itemName, itemNamed } from "../../ui/items.js";
import { choice, field, input, messageOf } from "../../ui/parts.js";
import { changePlayer } from "./change.js";

/** The game counts in 32 bits, with a sign. */
const MAX_COUNT = 2 ** 31 - 1;

/** @param {string[]} ids Those to suggest. @param {object} count The attributes of the field for the count. */
function itemFields(ids, count) {
  const suggestions = [...new Set(ids)].sort().map((value) => h("option", { value }, itemName(value)));
  return h(
    "div",
    "row",
    field("Item", input("item", { required: true, list: "item-ids", placeholder: "Ingredient_Bar_Iron" })),
    field("How many", input("count", { type: "number", min: 1, max: MAX_COUNT, ...count })),
    h("datalist", { id: "item-ids" }, suggestions),
  );
}

/** @param {Profile} player */
export function give(player) {
  const listed = allItems();
  changePlayer(player, {
    title: `Give to ${nameOf(player)}`,
    verb: "Give",
    fields: [
      itemFields(
        [...listed, ...player.items].map((item) => item.id),
        { value: 1, required: true },
      ),
      field(
        "Durability",
        input("durability", { type: "number", min: 0, max: MAX_COUNT, placeholder: "As is usual for it" }),
        "That of a new one, or 0 if it does not wear. It is only needed for an item that Wayhold does not know.",
      ),
      listed.length > 0 &&
        choice(
          input("unlisted", { type: "checkbox" }),
          "The server does not list it",
          "As with an item of a mod that is yet to be installed.",
        ),
    ],
    route: "give",
    request: ({ item, count, durability, unlisted }) => ({
      body: {
        item: item?.trim(),
        count: Number(count),
        durability: durability ? Number(durability) : null,
        unlisted: Boolean(unlisted),
      },
    }),
  });
}

/** @param {Profile} player */
export function take(player) {
  changePlayer(player, {
    title: `Take from ${nameOf(player)}`,
    verb: "Take",
    isDangerous: true,
    fields: itemFields(
      player.items.map((stack) => stack.id),
      { placeholder: "All" },
    ),
    route: "take",
    request: ({ item = "", count }) => ({
      body: { item: itemNamed(item.trim()), count: count ? Number(count) : null },
    }),
  });
}

/** @param {Who} player @param {string} [path] @param {string} [value] */
export function edit(player, path = "", value = "") {
  changePlayer(player, {
    title: `Set a value of ${nameOf(player)}`,
    verb: "Set",
    fields: [
      field(
        "Path",
        input("path", { required: true, value: path, placeholder: "Player.GameMode" }),
        "Dotted, below Components.",
      ),
      field(
        "Value",
        input("value", { required: true, value, autofocus: path !== "" }),
        "JSON. A plain word needs no quotes.",
      ),
    ],
    route: "set",
    // As text, since a JavaScript number would lose the last digits of a long, and the ".0" of a double.
    request: ({ path, value = "" }) => ({
      body: `{"path": ${JSON.stringify(path)}, "value": ${asJson(value.trim())}}`,
    }),
  });
}

/** What starts like JSON must be JSON: a mistyped object is not stored as text. @param {string} text */
function asJson(text) {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    if (/^[{["]/.test(text)) throw new ApiError("invalid", `That starts like JSON, and is none. ${messageOf(error)}`);
    return JSON.stringify(text);
  }
}

/** @param {Who} player */
export function addHome(player) {
  changePlayer(player, {
    title: `Set a home where ${nameOf(player)} stands`,
    verb: "Set home",
    fields: field("Name", input("name", { required: true, value: "home" })),
    route: "homes",
    request: ({ name }) => ({ method: "PUT", name, body: {} }),
  });
}

/** @param {Who} player @param {string} name */
export function removeHome(player, name) {
  const request = () => ({ method: "DELETE", name });
  changePlayer(player, {
    title: `Remove the home ${name}`,
    verb: "Remove",
    isDangerous: true,
    route: "homes",
    request,
  });
}

/** @param {Who} player */
export function repair(player) {
  changePlayer(player, {
    title: `Repair ${nameOf(player)}`,
    verb: "Repair",
    route: "repair",
  });
}

/** @param {Who} player */
export function remove(player) {
  const fields = h("p", {}, "They will start as a new player. Their history is kept, so this can be undone.");
  changePlayer(player, {
    title: `Remove ${nameOf(player)}`,
    verb: "Remove",
    isDangerous: true,
    fields,
    route: "remove",
  });
}
