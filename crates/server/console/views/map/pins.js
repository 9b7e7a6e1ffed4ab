// The markers that are in sight, as elements, and which of them a click means.

import { describe, h, redraw } from "../../lib/dom.js";

/** @import {Marker} from "./markers.js" */
/** @import {Camera} from "./surface.js" */

const LABEL = { width: 84, height: 18 };
const MARGIN = 20;

/** A world can have tens of thousands of chests. So many of those in sight are drawn, and one for each spot of this size. */
const MAX_CHESTS = 400;
const CHEST_PIXELS = 10;

/** Of a trail's points under one click, so many are offered beside other markers. */
const MAX_STEPS_OFFERED = 3;

/** @param {(marker: Marker) => string} hintOf */
export function pinLayer(hintOf) {
  const element = h("div", "pins");
  /** @type {Map<string, HTMLElement>} */
  const pins = new Map();
  /** Those in sight, each with its pin. Chests on one spot share the first one's. @type {{marker: Marker, pin: Element, x: number, y: number}[]} */
  let placed = [];

  /**
   * Where labels would overlap, the earlier marker keeps its own.
   * @param {Marker[]} markers
   * @param {Camera} camera
   * @param {boolean} glides Whether the markers have moved, as opposed to the view.
   */
  function draw(markers, { left, top, width, height }, glides) {
    element.classList.toggle("gliding", glides);
    const unused = new Set(pins.keys());
    /** @type {{x: number, y: number}[]} */
    const labels = [];
    /** @type {Map<string, Element>} */
    const chestSpots = new Map();
    placed = [];
    for (const marker of markers) {
      const x = left(marker.position.x);
      const y = top(marker.position.z);
      if (x < -MARGIN || x > width + MARGIN || y < -MARGIN || y > height + MARGIN) continue;
      const spot = marker.kind === "chest" ? `${Math.round(x / CHEST_PIXELS)} ${Math.round(y / CHEST_PIXELS)}` : null;
      const shared = spot && chestSpots.get(spot);
      if (shared) placed.push({ marker, pin: shared, x, y });
      if (shared || (spot && chestSpots.size === MAX_CHESTS)) continue;

      const isClear = (/** @type {typeof labels[0]} */ it) =>
        Math.abs(it.x - x) > LABEL.width || Math.abs(it.y - y) > LABEL.height;
      const hasRoom = marker.label !== "" && labels.every(isClear);
      if (hasRoom) labels.push({ x, y });
      const pin = pinOf(marker);
      describe(pin, { "data-crowded": !hasRoom, style: { translate: `${x}px ${y}px` } });
      unused.delete(marker.key);
      placed.push({ marker, pin, x, y });
      if (spot) chestSpots.set(spot, pin);
    }
    for (const key of unused) {
      pins.get(key)?.remove();
      pins.delete(key);
    }
  }

  /** What each pin was last made to say. While the map is dragged, only its place changes. @type {WeakMap<Element, Marker>} */
  const described = new WeakMap();

  /** @param {Marker} marker */
  function pinOf(marker) {
    const pin = pins.get(marker.key) ?? element.appendChild(h("button", { type: "button", tabindex: -1 }));
    pins.set(marker.key, pin);
    if (described.get(pin) === marker) return pin;
    described.set(pin, marker);
    const hint = hintOf(marker);
    return redraw(
      describe(pin, { class: `pin ${marker.kind}`, title: hint, "aria-label": hint }),
      h("bdi", {}, marker.label),
    );
  }

  /** A dot and a label each stand for their marker, whatever lies on top. @param {MouseEvent} event @param {{x: number, y: number}} pixel */
  function markersAt(event, pixel) {
    // A screen reader clicks a pin without pointing at it.
    const elements = event.detail
      ? document.elementsFromPoint(event.clientX, event.clientY)
      : [/** @type {Element} */ (event.target)];
    const under = new Set(elements.map((it) => it.closest(".pin")));
    const hit = placed.filter(({ pin }) => under.has(pin));
    const distance = (/** @type {typeof placed[0]} */ { x, y }) => Math.hypot(x - pixel.x, y - pixel.y);
    const others = hit.filter(({ marker }) => marker.kind !== "step");
    const steps = hit.filter(({ marker }) => marker.kind === "step").sort((a, b) => distance(a) - distance(b));
    return [...others, ...steps.slice(0, others.length ? MAX_STEPS_OFFERED : 1)].map(({ marker }) => marker);
  }
  return { element, draw, markersAt };
}
