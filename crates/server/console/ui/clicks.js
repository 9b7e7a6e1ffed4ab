// Keeps the second half of a double click from landing on whatever the first half has put under the pointer.

let hasPageChanged = false;

/** Call this when a click may have changed what is under the pointer, as when a dialog opens, asks or closes. */
export function ignoreRestOfClick() {
  hasPageChanged = true;
}

/** @param {MouseEvent} event Its `detail` counts the clicks in a row, and is 0 for the keyboard. */
function guard(event) {
  if (event.type === "mousedown" && event.detail === 1) hasPageChanged = false;
  if (event.detail > 1 && hasPageChanged) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("mousedown", guard, { capture: true });
addEventListener("click", guard, { capture: true });
