// A world from above, north up, that can be moved and zoomed. It knows nothing of players.

import { h, onResize, redraw, svg } from "../../lib/dom.js";
import { button } from "../../ui/parts.js";
import { overlapChooser } from "./overlap.js";
import { pinLayer } from "./pins.js";

/** @import {Marker} from "./markers.js" */

const [MIN_SCALE, MAX_SCALE] = [1e-5, 32];
const MIN_FITTED_BLOCKS = 64;
const GRID_PIXELS = 90;
const PAN_PIXELS = 80;
const DRAG_PIXELS = 4;

/** @typedef {{x: number, z: number, scale: number}} View The block at the centre, and pixels per block. */

/** @typedef {View & {width: number, height: number, left(x: number): number, top(z: number): number}} Camera */

/** How each area was left, so that neither a teleport nor choosing a player moves the map. @type {Map<string, View>} */
const views = new Map();

/**
 * @param {AbortSignal} signal
 * @param {object} parts
 * @param {(marker: Marker) => void} parts.act
 * @param {(x: number, z: number) => void} parts.actOnGround For a click on no marker.
 * @param {(marker: Marker) => string} parts.hintOf
 * @param {{element: Element, draw(camera: Camera): void}} parts.backdrop
 * @param {() => Bounds | null} parts.bounds Around what the backdrop has.
 */
export function surface(signal, { act, actOnGround, hintOf, backdrop, bounds }) {
  /** @type {View} */
  let view = { x: 0, z: 0, scale: 1 };
  let width = 0;
  let height = 0;
  let wantsFit = false;
  let isDragging = false;
  let isClosingChooser = false;
  /** @type {Marker[]} */
  let markers = [];
  /** @type {Point[][]} */
  let trails = [];
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  const ground = svg("svg", { "aria-hidden": "true" });
  const pins = pinLayer(hintOf);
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

  /** @param {boolean} [isSameView] Whether only the markers have changed. */
  function draw(isSameView = false) {
    if (!width) return;
    const path = (/** @type {Point[]} */ points) =>
      svg("polyline", { class: "trail", points: points.map(({ x, z }) => `${left(x)},${top(z)}`).join(" ") });
    const camera = { ...view, width, height, left, top };
    if (!isSameView) backdrop.draw(camera);
    redraw(ground, grid(), trails.map(path));
    pins.draw(markers, camera, isSameView);
  }

  /**
   * Shows all markers of these kinds. By default that is all but chests, or the terrain if there is hardly a marker.
   * @param {Marker["kind"][] | "everything"} [kinds]
   */
  function fit(kinds) {
    wantsFit = !width;
    if (wantsFit) return;
    const isWanted = (/** @type {Marker} */ { kind }) =>
      Array.isArray(kinds) ? kinds.includes(kind) : kind !== "chest";
    /** @type {{x: number, z: number}[]} */
    const wanted = markers.filter(isWanted).map((marker) => marker.position);
    const saved = bounds();
    if (saved && (kinds === "everything" || (!kinds && wanted.length < 2)))
      wanted.push({ x: saved.min_x, z: saved.min_z }, { x: saved.max_x, z: saved.max_z });
    const middle = (/** @type {"x" | "z"} */ axis, /** @type {number} */ pixels) => {
      const all = wanted.length ? wanted.map((point) => point[axis]) : [0];
      const [low, high] = [Math.min(...all), Math.max(...all)];
      view[axis] = (low + high) / 2;
      return (pixels * 0.75) / Math.max(high - low, MIN_FITTED_BLOCKS);
    };
    view.scale = Math.max(MIN_SCALE, Math.min(middle("x", width), middle("z", height)));
    draw();
  }

  /**
   * Goes back to how the area with this key was left, or shows all of one that is new.
   * @param {string} key
   * @param {{x: number, z: number} | null} spot To be shown from close up instead.
   */
  function lookAt(key, spot) {
    const CLOSE_UP = 6;
    const known = spot ? { ...spot, scale: CLOSE_UP } : views.get(key);
    view = known ?? { ...view };
    views.set(key, view);
    overlap.close();
    if (known) draw();
    else fit();
  }

  /** Moves to a point, unless that is in sight. @param {Point} point */
  function reveal({ x, z }) {
    if (left(x) > 0 && left(x) < width && top(z) > 0 && top(z) < height) return;
    Object.assign(view, { x, z });
    draw();
  }

  function onclick(/** @type {MouseEvent} */ event) {
    if (isDragging) return;
    const pixel = pixelOf(event);
    const [only, ...more] = pins.markersAt(event, pixel);
    if (only && more.length) overlap.open([only, ...more], pixel.x < width / 2);
    else if (only) act(only);
    else if (!isClosingChooser)
      actOnGround(view.x + (pixel.x - width / 2) / view.scale, view.z + (pixel.y - height / 2) / view.scale);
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
      0: () => fit("everything"),
      Enter: () => actOnGround(view.x, view.z),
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
      "aria-label": "Map. Arrow keys move it, plus and minus zoom, 0 shows everything, and Enter picks the centre.",
      onclick,
      onkeydown,
      onpointermove,
      onpointerup: release,
      onpointercancel: release,
      onpointerleave: release,
      onpointerdown: (/** @type {PointerEvent} */ event) => {
        isDragging = false;
        isClosingChooser = !overlap.element.hidden;
        overlap.close();
        pointers.set(event.pointerId, pixelOf(event));
      },
      onwheel: (/** @type {WheelEvent} */ event) => {
        event.preventDefault();
        const { x, y } = pixelOf(event);
        zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, x, y);
      },
    },
    backdrop.element,
    ground,
    pins.element,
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

  /** @param {Marker[]} next The most important first. @param {Point[][]} lines */
  function show(next, lines) {
    markers = next;
    trails = lines;
    draw(true);
  }

  const controls = h(
    "div",
    "controls",
    button("Zoom in", () => zoom(2), { kind: "bare", icon: "plus" }),
    button("Zoom out", () => zoom(0.5), { kind: "bare", icon: "minus" }),
    button("Show everything", () => fit("everything"), { kind: "bare", icon: "fit" }),
  );
  return {
    element: h("div", "surface", plane, controls, overlap.element),
    show,
    fit,
    lookAt,
    reveal,
    focus: () => plane.focus(),
  };
}
