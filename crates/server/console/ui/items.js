// How an item looks. Wayhold has none of the game's pictures, so it goes by the first word of the id.

import { h } from "../lib/dom.js";
import { hue } from "../lib/format.js";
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

/** @param {string} id */
export function itemIcon(id) {
  const [kind = ""] = id.split("_");
  const [name, tint] = LOOKS.get(kind) ?? ["cube", hue(kind)];
  return h("span", { class: "item-icon", style: { "--hue": tint } }, icon(name));
}

/** The id without what the icon already says. @param {string} id */
export function shortName(id) {
  const [kind = "", ...rest] = id.split("_");
  return (LOOKS.has(kind) && rest.length ? rest : [kind, ...rest]).slice(-3).join(" ");
}

/** @param {string} id */
export const itemName = (id) => id;
