// Bringing back all or part of an earlier state.

import { ApiError, orElse, playerPath, withQuery } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { nameOf } from "../../lib/format.js";
import { read } from "../../lib/live.js";
import { itemIcon, itemName } from "../../ui/items.js";
import { button, choice, field, input } from "../../ui/parts.js";
import { changePlayer } from "./change.js";

/** What can be restored, by the API's word for it. */
const PARTS = {
  "lost-items": ["Lost items", "Gives back what is missing, and keeps what they have earned since."],
  inventory: ["Whole inventory", "Every slot as it was. What they have earned since goes."],
  location: ["Location", "Their world and position. Their items stay."],
  everything: ["Everything", "The whole player, exactly as they were."],
};

/**
 * `isDefault` is false for an item of which they have as many with other metadata. That comes back only by name.
 * @typedef {{id: string, count: number, isDefault: boolean}} Lost
 */

/** @param {Differences} differences @returns {Lost[]} */
function lostIn({ items, events }) {
  const lost = items.map(({ id, before, after }) => ({ id, count: before - after, isDefault: true }));
  for (const event of events) {
    const [, count, id] = /^changed (\d+) (.+)$/.exec(event) ?? [];
    if (id && lost.every((item) => item.id !== id)) lost.push({ id, count: Number(count), isDefault: false });
  }
  return lost.filter((item) => item.count > 0);
}

/** @param {Lost} item @param {number} at */
function lostRow({ id, count, isDefault }, at) {
  const box = input(`take ${at}`, { type: "checkbox", checked: isDefault });
  const amount = { type: "number", min: 1, max: count, value: count, required: true };
  return h(
    "li",
    {},
    h("label", { title: id }, box, itemIcon(id), h("bdi", {}, itemName(id), !isDefault && " (changed, not lost)")),
    input(`count ${at}`, { ...amount, "aria-label": `How many ${itemName(id)}` }),
  );
}

/** @param {Lost[]} lost */
function lostChooser(lost) {
  const list = h("ul", "lost-items", lost.map(lostRow));
  const tickAll = (/** @type {boolean} */ checked) => () => {
    list.querySelectorAll("input").forEach((box) => (box.checked = checked));
    list.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return h(
    "details",
    "of-lost-items",
    h("summary", {}, "Only some of the lost items"),
    h("div", "actions", button("All", tickAll(true)), button("None", tickAll(false))),
    list,
    field("Lost by", input("until", { placeholder: "A revision or a time" }), "Leaves out what went later."),
  );
}

/** As `ID=COUNT`. An empty list is every item, also those lost since the dialog opened. @param {Lost[]} lost @param {Form} form */
function chosenItems(lost, form) {
  const counts = lost.map((_, at) => (form[`take ${at}`] ? Number(form[`count ${at}`]) : 0));
  if (lost.every((item, at) => counts[at] === (item.isDefault ? item.count : 0))) return [];
  if (counts.every((count) => count === 0)) throw new ApiError("invalid", "Tick at least one item.");
  return lost.flatMap((item, at) => (counts[at] ? [`${item.id}=${counts[at]}`] : []));
}

/** @param {Who} player @param {number} revision @param {keyof typeof PARTS} part */
export function restore(player, revision, part) {
  const option = (/** @type {[string, string[]]} */ [value, [title, about]]) =>
    choice(input("only", { type: "radio", value, checked: value === part, autofocus: value === part }), title, about);
  /** @type {Lost[]} */
  let lost = [];
  changePlayer(player, {
    title: `Restore ${nameOf(player)} from revision ${revision}`,
    verb: "Restore",
    async fields(signal) {
      const since = await read(withQuery(playerPath(player.uuid, "diff"), { from: revision }), signal).catch(
        orElse(null),
      );
      lost = since ? lostIn(since) : [];
      return [
        h("fieldset", "choices", h("legend", "label", "What to bring back"), Object.entries(PARTS).map(option)),
        lost.length > 0 && lostChooser(lost),
      ];
    },
    route: "restore",
    request(form) {
      const { only, until = "" } = form;
      const limits = only === "lost-items" && { items: chosenItems(lost, form), until: until.trim() || null };
      return { body: { at: revision, only, ...limits } };
    },
  });
}
