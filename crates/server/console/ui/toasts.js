// What came of a change. These lie in a strip of their own below the page, so they cover nothing.

import { h } from "../lib/dom.js";
import { icon } from "./icons.js";
import { button } from "./parts.js";

const MAX_SHOWN = 3;
const SECONDS_WITHOUT_UNDO = 8;

export const toasts = h("div", { id: "toasts", role: "status" });

/**
 * Shows a message. Good news goes with the next message, and other news stays until it is dismissed.
 * @param {"good" | "plain" | "warn" | "bad"} tone
 * @param {Child} text
 * @param {(() => void) | null} [undo]
 */
export function toast(tone, text, undo) {
  const isGood = tone === "good" || tone === "plain";
  const dismiss = () => element.remove();
  /** @type {HTMLElement} */
  const element = h(
    "div",
    `toast ${tone}`,
    icon(isGood ? "check" : "warning"),
    h("div", "words", text),
    undo && button("Undo", undo, { icon: "undo" }),
    button("Dismiss", dismiss, { kind: "bare", icon: "close" }),
  );
  for (const earlier of toasts.querySelectorAll(".toast:is(.good, .plain)")) earlier.remove();
  if (toasts.childElementCount === MAX_SHOWN) toasts.firstElementChild?.remove();
  toasts.append(element);
  if (isGood && !undo) setTimeout(dismiss, SECONDS_WITHOUT_UNDO * 1000);
  return element;
}
