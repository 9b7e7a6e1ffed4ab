// What changed between two states of a player.

import { h } from "../lib/dom.js";
import { counted, number, place, sentence } from "../lib/format.js";
import { icon } from "./icons.js";
import { itemRows } from "./items.js";

/** @param {Differences} differences @param {(item: string) => void} [chartItem] Makes each item a button. */
export function differencesView({ items, moved, events, values, more_values, hints = [] }, chartItem) {
  const [lost, gained] = [items.filter((it) => it.after < it.before), items.filter((it) => it.after > it.before)];
  const [count, saysMore] = [values.length + more_values, items.length || moved || events.length];
  if (!count && !saysMore) return h("p", "muted", "Nothing changed.");
  return h(
    "div",
    "differences",
    moved && h("p", "event", icon("pin"), `From ${place(moved.from)} to ${place(moved.to)}`),
    events.map((event) => h("p", "event", icon("flag"), sentence(event))),
    hints.map((hint) => h("p", "event hint", icon("chest"), sentence(hint))),
    itemList("lost", "Lost", lost, chartItem),
    itemList("gained", "Gained", gained, chartItem),
    count > 0 &&
      h(
        "details",
        { open: !saysMore },
        h("summary", {}, `${counted(count, "value")} in the document`),
        h(
          "ul",
          "values mono",
          values.map(valueRow),
          more_values > 0 && h("li", "muted", `and ${number(more_values)} more`),
        ),
      ),
  );
}

/** @param {string} kind @param {string} title @param {Differences["items"]} items @param {(item: string) => void} [chartItem] */
function itemList(kind, title, items, chartItem) {
  const size = (/** @type {typeof items[0]} */ item) => Math.abs(item.after - item.before);
  const row = (/** @type {typeof items[0]} */ item) => ({
    id: item.id,
    figure: `${kind === "lost" ? "−" : "+"}${number(size(item))}`,
    title: `${item.id}: from ${item.before} to ${item.after}`,
  });
  const total = items.reduce((sum, item) => sum + size(item), 0);
  const rows = items.toSorted((a, b) => size(b) - size(a)).map(row);
  return (
    items.length > 0 && h("div", kind, h("h3", {}, `${title} ${counted(total, "item")}`), itemRows(rows, chartItem))
  );
}

/** @param {Differences["values"][0]} change */
function valueRow({ path, before, after }) {
  const shown = (/** @type {"del" | "ins"} */ tag, /** @type {unknown} */ value) =>
    value !== null && h(tag, {}, JSON.stringify(value));
  return h("li", {}, h("div", {}, path), shown("del", before), " ", shown("ins", after));
}
