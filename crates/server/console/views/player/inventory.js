// A player's containers, as the game's grids.

import { link } from "../../lib/address.js";
import { h, redraw } from "../../lib/dom.js";
import { counted, number, sentence } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { itemIcon, itemName, shortName } from "../../ui/items.js";
import { card, empty } from "../../ui/parts.js";

const ORDER = ["armor", "utility", "storage", "hotbar", "backpack", "tool", "abilities", "runes"];
const COLUMNS = 9;

/** A file can claim 32,767 slots. Past this many, only those that hold something are drawn. */
const MAX_EMPTY_SLOTS = 180;

/** @typedef {Pick<Profile, "containers" | "items">} Inventory */

/** @param {Stack} stack */
const keyOf = (stack) => `${stack.container}-${stack.slot}`;

/** A card that can be shown one state after another. The slot that was picked stays picked. */
export function inventoryView() {
  const element = h("div", "stack");
  let picked = "";
  /** @param {Inventory} inventory */
  function show(inventory) {
    const pick = (/** @type {Stack} */ stack) => {
      picked = keyOf(stack);
      show(inventory);
    };
    redraw(element, inventoryCard(inventory, picked, pick));
  }
  return { element, show };
}

/** @param {Inventory} inventory @param {string} picked @param {(stack: Stack) => void} pick */
function inventoryCard({ containers, items }, picked, pick) {
  if (!containers.length) return card(null, empty("cube", "No inventory yet", "The game makes it at the first login."));
  const stack = items.find((it) => keyOf(it) === picked);
  const detail = h(
    "div",
    { class: "stack-detail", "aria-live": "polite" },
    stack ? describeStack(stack) : h("span", "muted", "Pick an item to see all of it."),
  );
  const shown = containers
    .map(({ container, capacity }) => ({
      container,
      capacity,
      stacks: items.filter((it) => it.container === container),
    }))
    .filter(({ capacity, stacks }) => capacity > 0 || stacks.length > 0)
    .sort((a, b) => rank(a.container) - rank(b.container));
  const grids = shown.map(({ container, capacity, stacks }) => {
    const title = h("h3", "label", sentence(container), h("span", {}, `${stacks.length} / ${capacity}`));
    const isSmall = capacity <= 4 && stacks.length <= 4;
    return h("div", `container ${isSmall ? "small" : ""}`, title, grid(container, capacity, stacks, pick));
  });
  return card("Inventory", h("div", "containers", grids), detail);
}

/** Mods' containers come last. @param {string} container */
function rank(container) {
  return ORDER.includes(container) ? ORDER.indexOf(container) : ORDER.length;
}

/** One stop for the Tab key, with the arrow keys inside. @param {string} name @param {number} capacity @param {Stack[]} stacks @param {(stack: Stack) => void} pick */
function grid(name, capacity, stacks, pick) {
  const bySlot = new Map(stacks.map((stack) => [stack.slot, stack]));
  const numbers = [...new Set([...Array(Math.min(capacity, MAX_EMPTY_SLOTS)).keys(), ...bySlot.keys()])];
  const slots = numbers.map((at) => {
    const stack = bySlot.get(at);
    return stack ? slot(stack, stack === stacks[0], pick) : h("div", "slot vacant");
  });
  function onkeydown(/** @type {KeyboardEvent} */ event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS }[event.key];
    if (!step) return;
    event.preventDefault();
    const shown = [.../** @type {Element} */ (event.currentTarget).querySelectorAll(".slot")];
    let at = shown.findIndex((it) => it === event.target) + step;
    while (shown[at]?.matches(".vacant")) at += Math.sign(step);
    /** @type {HTMLElement | undefined} */ (shown[at])?.focus();
  }
  return h("div", { class: "slots", role: "group", "aria-label": name, onkeydown }, slots);
}

/** @param {Stack} stack @param {boolean} isFirst @param {(stack: Stack) => void} pick */
function slot(stack, isFirst, pick) {
  const left = stack.max_durability > 0 && Math.min(1, Math.max(0, stack.durability / stack.max_durability));
  const label = `${stack.quantity} ${itemName(stack.id)}`;
  const choose = () => pick(stack);
  return h(
    "button",
    {
      type: "button",
      class: `slot ${stack.contents ? "bag" : ""}`,
      title: label,
      "aria-label": `${itemName(stack.id).replaceAll("_", " ")} ${stack.quantity}`,
      tabindex: isFirst ? 0 : -1,
      "data-key": keyOf(stack),
      onclick: choose,
      onfocus: choose,
    },
    itemIcon(stack.id),
    h("span", "name", shortName(stack.id)),
    stack.quantity !== 1 && h("b", "count", stack.quantity),
    left !== false && h("span", { class: `wear ${left < 0.25 ? "low" : ""}`, style: { "--left": left } }),
  );
}

/** @param {Stack} stack @returns {Child} */
function describeStack({ id, quantity, slot, container, durability, max_durability, contents }) {
  const wear = max_durability > 0 ? `, durability ${number(durability)} of ${number(max_durability)}` : "";
  const held = (/** @type {Stack[]} */ inner) =>
    inner.flatMap(/** @returns {string[]} */ (it) => [`${it.quantity} ${itemName(it.id)}`, ...held(it.contents ?? [])]);
  return [
    itemIcon(id),
    h(
      "span",
      "words",
      h("span", {}, h("bdi", {}, itemName(id)), " ", itemName(id) !== id && h("small", "muted mono whole", id)),
      h("small", "muted", `${counted(quantity, "item")} in ${container} slot ${slot}${wear}`),
      contents && h("small", {}, `Holds ${held(contents).join(", ")}`),
    ),
    h(
      "a",
      { class: "button", href: link(["find"], { item: id }), "aria-label": "Who else has it?" },
      icon("search"),
      h("span", "wide-only", "Who else has it?"),
    ),
  ];
}
