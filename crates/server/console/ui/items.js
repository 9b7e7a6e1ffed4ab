// How an item is named and looks: as the server's assets have it, or else by the first word of its id.

import { isRefusal, request } from "../lib/api.js";
import { h, redraw } from "../lib/dom.js";
import { hue, isSameName } from "../lib/format.js";
import { read, refreshAll, repeat } from "../lib/live.js";
import { icon } from "./icons.js";

/** @type {Map<string, [import("./icons.js").IconName, number]>} */
const LOOKS = new Map([
  ["Plant", ["leaf", 145]],
  ["Weapon", ["sword", 20]],
  ["Tool", ["pickaxe", 235]],
  ["EditorTool", ["edit", 300]],
  ["Armor", ["shield", 270]],
  ["Potion", ["flask", 335]],
  ["Food", ["apple", 45]],
  ["Ore", ["gem", 195]],
  ["Ingredient", ["ingot", 90]],
  ["Wood", ["planks", 65]],
  ["Furniture", ["chair", 310]],
  ["Rock", ["cube", 255]],
  ["Soil", ["cube", 55]],
]);

/** The table changes only with the server's mods. An empty one costs nothing to ask for again. */
const TABLE_LIFE = 600_000;

/** The server's items by id. @type {Map<string, ItemInfo>} */
let table = new Map();

/** The address of each icon that has been asked for, once it has come. @type {Map<string, string | null>} */
const pictures = new Map();

/** Keeps the table until `signal` fires. No view waits for it: they are drawn again when it has come. @param {AbortSignal} signal */
export function followItems(signal) {
  let readAt = 0;
  let known = "[]";
  async function load() {
    if (table.size > 0 && Date.now() - readAt < TABLE_LIFE) return;
    /** @type {ItemInfo[]} */
    const items = await read("api/items", signal);
    readAt = Date.now();
    if (JSON.stringify(items) === known) return;
    known = JSON.stringify(items);
    table = new Map(items.map((item) => [item.id, item]));
    refreshAll();
  }
  // Without it the ids stand in, so a page is none the less current.
  const REST = 30_000;
  repeat(signal, load, () => {}, REST);
}

export const allItems = () => [...table.values()];

/** @param {string} id */
export const itemName = (id) => table.get(id)?.name ?? id;

/** The id that `text` is the name of, if just one item has that name, and else the text. @param {string} text */
export function itemNamed(text) {
  const [only, another] = allItems().filter((item) => isSameName(item.name, text));
  return only && !another && !table.has(text) ? only.id : text;
}

/** For a slot, which has little room. Without a name, it is the id less what the icon already says. @param {string} id */
export function shortName(id) {
  if (itemName(id) !== id) return itemName(id);
  const [kind = "", ...rest] = id.split("_");
  return (LOOKS.has(kind) && rest.length ? rest : [kind, ...rest]).slice(-3).join(" ");
}

/** @param {string} id */
export function itemIcon(id) {
  const [kind = ""] = id.split("_");
  const [name, tint] = LOOKS.get(kind) ?? ["cube", hue(kind)];
  if (table.get(id)?.icon && !pictures.has(id)) fetchPicture(id);
  const src = pictures.get(id);
  return h(
    "span",
    { class: "item-icon", "data-item": id, style: { "--hue": tint } },
    src ? h("img", { src, alt: "" }) : icon(name),
  );
}

/** An `img` could not send the session's key. @param {string} id */
async function fetchPicture(id) {
  pictures.set(id, null);
  try {
    const response = await request("GET", `api/items/${encodeURIComponent(id)}/icon`);
    const src = URL.createObjectURL(await response.blob());
    pictures.set(id, src);
    for (const shown of document.querySelectorAll(`[data-item="${CSS.escape(id)}"]`))
      redraw(shown, h("img", { src, alt: "" }));
  } catch (error) {
    // The line icon stays. After an outage, the next redraw asks again.
    if (!isRefusal(error)) pictures.delete(id);
  }
}

/** A list of items, each with a number. @param {{id: string, figure: string, title?: string}[]} rows @param {(item: string) => void} [chartItem] Makes each a button. */
export function itemRows(rows, chartItem) {
  const row = (/** @type {typeof rows[0]} */ { id, figure, title = id }) => {
    const name = h("bdi", {}, itemName(id));
    const chart =
      chartItem && h("button", { type: "button", title: `Chart ${id}`, onclick: () => chartItem(id) }, name);
    return h("li", { title, "data-key": id }, itemIcon(id), chart ?? name, h("b", {}, figure));
  };
  return h("ul", "items", rows.map(row));
}
