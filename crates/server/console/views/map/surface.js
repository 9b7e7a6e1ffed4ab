// A world from above, north up, that can be moved and zoomed. It knows nothing of players.

import { describe, h, onResize, redraw, svg } from "../../lib/dom.js";
import { button } from "../../ui/parts.js";
import { overlapChooser } from "./overlap.js";

/** @import {Marker} from "./markers.js" */

const [MIN_SCALE, MAX_SCALE] = [1e-5, 32];
const GRID_PIXELS = 90;
const PAN_PIXELS = 80;
const DRAG_PIXELS = 4;
const LABEL = { width: 84, height: 18 };

/** Of a trail's points under one click, so many are offered beside other markers. */
const MAX_STEPS_OFFERED = 3;

/** @typedef {{x: number, z: number, scale: number}} View The block at the centre, and pixels per block. */

/** How each area was left, so that neither a teleport nor choosing a player moves the map. @type {Map<string, View>} */
const views = new Map();

/** @param {AbortSignal} signal @param {{act: (marker: Marker) => void, hintOf: (marker: Marker) => string}} handlers */
export function surface(signal, { act, hintOf }) {
  /** @type {View} */
  let view = { x: 0, z: 0, scale: 1 };
  let [width, height, wantsFit, isDragging] = [0, 0, false, false];
  /** @type {Marker[]} */
  let markers = [];
  /** @type {Point[][]} */
  let trails = [];
  /** @type {Map<string, HTMLButtonElement>} */
  const pins = new Map();
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  const [ground, layer] = [svg("svg", { "aria-hidden": "true" }), h("div", "pins")];
  const left = (/** @type {number} */ x) => width / 2 + (x - view.x) * view.scale;
  const top = (/** @type {number} */ z) => height / 2 + (z - view.z) * view.scale;

  function grid() {
    const step = 2 ** Math.ceil(Math.log2(GRID_PIXELS / view.scale));
    const lines = (/** @type {number} */ centre, /** @type {number} */ pixels) => {
      const first = Math.ceil((centre - pixels / 2 / view.scale) / step);
      return [...Array(Math.ceil(pixels / view.scale / step)).keys()].map((at) => (first + at) * step);
    };
    const kind = (/** @type {number} */ at) => (at ? "rule" : "rule origin");
    return [
      lines(view.x, width).map((x) => [
        svg("line", { class: kind(x), x1: left(x), x2: left(x), y2: height }),
        left(x) > 50 && svg("text", { x: left(x) + 4, y: height - 6 }, `x ${x}`),
      ]),
      lines(view.z, height).map((z) => [
        svg("line", { class: kind(z), y1: top(z), y2: top(z), x2: width }),
        svg("text", { x: 6, y: top(z) - 4 }, `z ${z}`),
      ]),
    ];
  }

  /** @param {boolean} [glides] Whether markers move to their new places, as opposed to the view having moved. */
  function draw(glides = false) {
    if (!width) return;
    layer.classList.toggle("gliding", glides);
    const path = (/** @type {Point[]} */ points) =>
      svg("polyline", { class: "trail", points: points.map(({ x, z }) => `${left(x)},${top(z)}`).join(" ") });
    redraw(ground, grid(), trails.map(path));
    /** @type {{x: number, y: number}[]} */
    const labels = [];
    for (const { key, position, label } of markers) {
      const [x, y] = [left(position.x), top(position.z)];
      const isInside = x > -20 && x < width + 20 && y > -20 && y < height + 20;
      const hasRoom =
        isInside &&
        label !== "" &&
        labels.every((it) => Math.abs(it.x - x) > LABEL.width || Math.abs(it.y - y) > LABEL.height);
      if (hasRoom) labels.push({ x, y });
      describe(/** @type {HTMLElement} */ (pins.get(key)), {
        hidden: !isInside,
        "data-crowded": !hasRoom,
        style: { translate: `${x}px ${y}px` },
      });
    }
  }

  /** Shows all markers of these kinds, or of any. @param {Marker["kind"][]} [kinds] */
  function fit(kinds) {
    wantsFit = !width;
    if (wantsFit) return;
    const wanted = markers.filter(({ kind }) => kinds?.includes(kind) ?? true);
    const middle = (/** @type {"x" | "z"} */ axis, /** @type {number} */ pixels) => {
      const all = wanted.length ? wanted.map((marker) => marker.position[axis]) : [0];
      const [low, high] = [Math.min(...all), Math.max(...all)];
      view[axis] = (low + high) / 2;
      return (pixels * 0.75) / Math.max(high - low, 32);
    };
    view.scale = Math.max(MIN_SCALE, Math.min(middle("x", width), middle("z", height)));
    draw();
  }

  /** Goes back to how the area with this key was left, or shows all of one that is new. @param {string} key */
  function lookAt(key) {
    const known = views.get(key);
    view = known ?? { ...view };
    views.set(key, view);
    overlap.close();
    if (known) draw();
    else fit();
  }

  /** A dot and a label each stand for their marker, whatever lies on top. @param {MouseEvent} event */
  function markersAt(event) {
    const under = new Set(document.elementsFromPoint(event.clientX, event.clientY).map((it) => it.closest(".pin")));
    const { x, y } = pixelOf(event);
    const distance = (/** @type {Marker} */ { position }) => Math.hypot(left(position.x) - x, top(position.z) - y);
    const hit = markers.filter(({ key }) => under.has(pins.get(key) ?? null));
    const others = hit.filter(({ kind }) => kind !== "step");
    const steps = hit.filter(({ kind }) => kind === "step").sort((a, b) => distance(a) - distance(b));
    return [...others, ...steps.slice(0, others.length ? MAX_STEPS_OFFERED : 1)];
  }

  function onclick(/** @type {MouseEvent} */ event) {
    if (isDragging) return;
    // A screen reader clicks a pin without pointing at it.
    const [only, ...more] = event.detail
      ? markersAt(event)
      : markers.filter(({ key }) => pins.get(key) === event.target);
    if (only && more.length) overlap.open([only, ...more], pixelOf(event).x < width / 2);
    else if (only) act(only);
  }

  /** Keeps the block under the pixel (`x`, `y`) where it is. */
  function zoom(/** @type {number} */ factor, x = width / 2, y = height / 2) {
    const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, view.scale * factor));
    const shrink = 1 / view.scale - 1 / scale;
    Object.assign(view, { x: view.x + (x - width / 2) * shrink, z: view.z + (y - height / 2) * shrink, scale });
    draw();
  }

  function pan(/** @type {number} */ x, /** @type {number} */ y) {
    Object.assign(view, { x: view.x + x / view.scale, z: view.z + y / view.scale });
    draw();
  }

  function pixelOf(/** @type {MouseEvent} */ event) {
    const box = plane.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  function onpointermove(/** @type {PointerEvent} */ event) {
    const [was, is] = [pointers.get(event.pointerId), pixelOf(event)];
    if (!was || (!isDragging && Math.hypot(is.x - was.x, is.y - was.y) < DRAG_PIXELS)) return;
    isDragging = true;
    // Only now, so that a plain click still reaches its marker.
    plane.setPointerCapture(event.pointerId);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, is);
    if (other)
      zoom(
        Math.hypot(is.x - other.x, is.y - other.y) / (Math.hypot(was.x - other.x, was.y - other.y) || 1),
        other.x,
        other.y,
      );
    else pan(was.x - is.x, was.y - is.y);
  }

  function onkeydown(/** @type {KeyboardEvent} */ event) {
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => pan(-PAN_PIXELS, 0),
      ArrowRight: () => pan(PAN_PIXELS, 0),
      ArrowUp: () => pan(0, -PAN_PIXELS),
      ArrowDown: () => pan(0, PAN_PIXELS),
      "+": () => zoom(2),
      "=": () => zoom(2),
      "-": () => zoom(0.5),
      0: fit,
    };
    if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]?.();
  }

  const release = (/** @type {PointerEvent} */ event) => pointers.delete(event.pointerId);
  const plane = h(
    "div",
    {
      class: "plane",
      tabindex: 0,
      role: "application",
      "aria-label": "Map. Arrow keys move it, plus and minus zoom, and 0 shows everything.",
      onclick,
      onkeydown,
      onpointermove,
      onpointerup: release,
      onpointercancel: release,
      onpointerleave: release,
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        isDragging = false;
        overlap.close();
        pointers.set(event.pointerId, pixelOf(event));
      },
      onwheel: (/** @type {WheelEvent} */ event) => {
        event.preventDefault();
        const { x, y } = pixelOf(event);
        zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, x, y);
      },
    },
    ground,
    layer,
  );
  const overlap = overlapChooser(act, () => plane.focus({ preventScroll: true }));
  onResize(plane, signal, () => {
    // A message below the page takes from the map's height. What stays in sight must not move under the pointer.
    if (height && plane.clientHeight) view.z += (plane.clientHeight - height) / 2 / view.scale;
    width = plane.clientWidth;
    height = plane.clientHeight;
    if (wantsFit) fit();
    else draw();
  });

  /** Where labels would overlap, the earlier marker keeps its own. @param {Marker[]} next @param {Point[][]} lines */
  function show(next, lines) {
    [markers, trails] = [next, lines];
    const keys = new Set(next.map((marker) => marker.key));
    for (const [key, pin] of pins) if (!keys.has(key) && pins.delete(key)) pin.remove();
    for (const marker of next) {
      const { key, kind, label } = marker;
      const hint = hintOf(marker);
      const pin = pins.get(key) ?? layer.appendChild(h("button", { type: "button", tabindex: -1 }, h("bdi")));
      pins.set(key, describe(pin, { class: `pin ${kind}`, title: hint, "aria-label": hint }));
      redraw(/** @type {Element} */ (pin.firstChild), label);
    }
    draw(true);
  }

  const controls = h(
    "div",
    "controls",
    button("Zoom in", () => zoom(2), { kind: "bare", icon: "plus" }),
    button("Zoom out", () => zoom(0.5), { kind: "bare", icon: "minus" }),
    button("Show everything", () => fit(), { kind: "bare", icon: "fit" }),
  );
  return { element: h("div", "surface", plane, controls, overlap.element), show, fit, lookAt };
}
