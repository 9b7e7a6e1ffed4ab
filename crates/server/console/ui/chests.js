// What is in a chest, in words.

import { number } from "../lib/format.js";
import { itemName } from "./items.js";

/** Each item once, with the most first. @param {Chest} chest */
export function contentsOf({ items }) {
  const totals = [...Map.groupBy(items, (stack) => stack.id)].map(([id, stacks]) => ({
    id,
    quantity: stacks.reduce((sum, stack) => sum + stack.quantity, 0),
  }));
  return totals.sort((a, b) => b.quantity - a.quantity);
}

/** Such as "64 Iron Ingot and 3 more". @param {Chest} chest */
export function contentsInBrief(chest) {
  const [most, ...others] = contentsOf(chest);
  if (!most) return "nothing";
  return `${number(most.quantity)} ${itemName(most.id)}${others.length ? ` and ${others.length} more` : ""}`;
}
