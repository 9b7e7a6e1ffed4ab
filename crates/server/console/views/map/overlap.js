// The list that opens where a click could mean several markers.

import { h, redraw } from "../../lib/dom.js";
import { ignoreRestOfClick } from "../../ui/clicks.js";
import { button } from "../../ui/parts.js";
import { markerRows } from "./panels.js";

/** @import {Marker} from "./markers.js" */

/** @param {(marker: Marker) => void} act @param {() => void} refocus */
export function overlapChooser(act, refocus) {
  const list = h("ul", "picks");
  const top = h(
    "div",
    "toolbar",
    h("h3", "label", "Which one?"),
    button("Close", dismiss, { kind: "bare", icon: "close" }),
  );
  function onkeydown(/** @type {KeyboardEvent} */ event) {
    if (event.key === "Escape") dismiss();
  }
  const element = h(
    "div",
    { class: "overlap", role: "group", "aria-label": "Which one?", hidden: true, onkeydown },
    top,
    list,
  );

  function close() {
    element.hidden = true;
  }

  function dismiss() {
    close();
    refocus();
  }

  /** @param {Marker[]} markers @param {boolean} isOnTheLeft Whether the click was, so that the list does not hide it. */
  function open(markers, isOnTheLeft) {
    const choose = (/** @type {Marker} */ marker) => {
      dismiss();
      act(marker);
    };
    redraw(list, markerRows(markers, choose, "Zoom in to tell them apart."));
    element.classList.toggle("on-the-right", isOnTheLeft);
    element.hidden = false;
    list.querySelector("button")?.focus({ preventScroll: true });
    list.scrollTop = 0;
    ignoreRestOfClick();
  }
  return { element, open, close };
}
