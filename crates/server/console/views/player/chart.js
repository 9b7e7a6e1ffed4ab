// How many items a player owned at each save. Saves are evenly spaced, so a week away does not squeeze an evening's play.

import { describe, fill, h, onResize, redraw, svg } from "../../lib/dom.js";
import { counted, dateAndTime, number } from "../../lib/format.js";

const HEIGHT = 220;
const MARGIN = { top: 24, right: 14, bottom: 26, left: 46 };
const LABEL_WIDTH = 130;
const LOSS_LABEL_WIDTH = 56;

/** Players use things up all the time. A loss stands out when this share of their items or stacks is gone on balance. */
const NOTABLE_SHARE = 0.2;

/** The saves at which that happened. @param {Moment[]} moments */
export function largeLosses(moments) {
  return moments.filter((moment, index) => {
    const before = moments[index - 1];
    const fell = (/** @type {"items" | "stacks"} */ key) =>
      before !== undefined && moment[key] < before[key] * (1 - NOTABLE_SHARE);
    return moment.lost > 0 && (fell("items") || fell("stacks"));
  });
}

/** @param {Moment} moment */
export const sizeOf = (moment) => Math.max(moment.lost, moment.gained);

/** For one item, the saves at which that share of the most ever owned went or came. A duplication is one. @param {Moment[]} moments */
export function jumpsIn(moments) {
  const most = Math.max(...moments.map((moment) => moment.items));
  return moments.filter((moment) => sizeOf(moment) > most * NOTABLE_SHARE);
}

/** A round number of at least `value`. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)));
  return ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}

/** @param {(moment: Moment) => void} pick @param {AbortSignal} signal */
export function chart(pick, signal) {
  /** Oldest first. @type {Moment[]} */
  let moments = [];
  let last = -1;
  let most = 1;
  let chosen = 0;
  let width = 0;
  /** @type {Set<Moment>} */
  let marked = new Set();
  /** Only then is a gain marked. */
  let isOfOneItem = false;
  const picture = svg("svg", { height: HEIGHT, "aria-hidden": "true" });
  const tip = h("div", { class: "tip", hidden: true });
  const x = (/** @type {number} */ index) =>
    MARGIN.left + (width - MARGIN.left - MARGIN.right) * (last ? index / last : 0.5);
  const y = (/** @type {number} */ items) => MARGIN.top + (HEIGHT - MARGIN.top - MARGIN.bottom) * (1 - items / most);
  const at = (/** @type {number} */ index) => /** @type {Moment} */ (moments[index]);
  const within = (/** @type {number} */ index) => Math.min(last, Math.max(0, Math.round(index)));
  const words = (/** @type {Moment} */ moment) =>
    `${counted(moment.items, "item")}, ${dateAndTime(moment.time)}${moment.pinned ? ", pinned" : ""}`;

  function axes() {
    const level = (/** @type {number} */ items) => [
      svg("line", { class: "rule", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(items), y2: y(items) }),
      svg(
        "text",
        { x: MARGIN.left - 8, y: y(items) + 4, "text-anchor": "end" },
        items >= 1e4 ? `${number(items / 1000)}k` : number(items),
      ),
    ];
    const days = (Date.parse(at(last).time) - Date.parse(at(0).time)) / 86_400_000;
    const format = new Intl.DateTimeFormat(
      undefined,
      days > 3
        ? { month: "short", day: "numeric" }
        : days > 0.5
          ? { weekday: "short", hour: "numeric", minute: "numeric" }
          : { timeStyle: days > 0.01 ? "short" : "medium" },
    );
    const gaps = Math.min(last, Math.max(1, Math.floor(width / LABEL_WIDTH) - 1));
    const label = (/** @type {number} */ step) => {
      const index = within(gaps && (step * last) / gaps);
      const anchor = !last ? "middle" : index === 0 ? "start" : index === last ? "end" : "middle";
      return svg(
        "text",
        { x: x(index), y: HEIGHT - 6, "text-anchor": anchor },
        format.format(new Date(at(index).time)),
      );
    };
    return [[0, most / 2, most].map(level), [...Array(gaps + 1).keys()].map(label)];
  }

  const isLoss = (/** @type {number} */ index) => !isOfOneItem || at(index).lost > 0;
  const isMarked = (/** @type {number} */ index) => index > 0 && marked.has(at(index));

  /** The largest get their labels first. */
  function jumps() {
    const size = (/** @type {number} */ index) => (isLoss(index) ? at(index).lost : at(index).gained);
    /** @type {number[]} */
    const labelled = [];
    const indexes = [...moments.keys()].filter(isMarked).sort((a, b) => size(b) - size(a));
    return indexes.map((index) => {
      const [left, right, middle] = [x(index - 1), x(index), x(index - 0.5)];
      const hasRoom = labelled.every((other) => Math.abs(other - middle) > LOSS_LABEL_WIDTH);
      if (hasRoom) labelled.push(middle);
      const label = `${isLoss(index) ? "−" : "+"}${number(size(index))}`;
      return svg(
        "g",
        isLoss(index) ? "loss" : "gain",
        svg("rect", { x: left, y: MARGIN.top, width: Math.max(right - left, 2), height: y(0) - MARGIN.top }),
        svg("line", { x1: left, y1: y(at(index - 1).items), x2: right, y2: y(at(index).items) }),
        hasRoom && svg("text", { x: Math.min(middle, width - 26), y: MARGIN.top - 8, "text-anchor": "middle" }, label),
      );
    });
  }

  function draw() {
    width = element.clientWidth;
    if (!width || !moments.length) return;
    const line = moments.map((moment, index) => `${x(index)},${y(moment.items)}`).join(" ");
    const dot = (/** @type {Moment} */ moment, /** @type {number} */ index) =>
      svg("circle", { class: "save", cx: x(index), cy: y(moment.items), r: 3 });
    const bookmark = (/** @type {Moment} */ moment, /** @type {number} */ index) =>
      moment.pinned && svg("path", { class: "pinned", d: `M${x(index) - 5} ${y(0) - 14}h10v14l-5-4-5 4z` });
    redraw(
      describe(picture, { width }),
      axes(),
      svg("polygon", { class: "area", points: `${x(0)},${y(0)} ${line} ${x(last)},${y(0)}` }),
      svg("polyline", { class: "line", points: line }),
      jumps(),
      last < width / 14 && moments.map(dot),
      moments.map(bookmark),
      svg(
        "g",
        "cursor",
        svg("line", { x1: x(chosen), x2: x(chosen), y1: MARGIN.top, y2: y(0) }),
        svg("circle", { cx: x(chosen), cy: y(at(chosen).items), r: 6 }),
      ),
    );
  }

  /** @param {Moment[]} shown At least one. @param {Moment} moment One of them. @param {Set<Moment>} notable @param {boolean} ofOneItem */
  function show(shown, moment, notable, ofOneItem) {
    moments = shown;
    last = shown.length - 1;
    most = roundUp(Math.max(...shown.map((it) => it.items)));
    chosen = shown.indexOf(moment);
    marked = notable;
    isOfOneItem = ofOneItem;
    describe(element, { "aria-valuemax": last, "aria-valuenow": chosen, "aria-valuetext": words(moment) });
    draw();
  }

  /** A click near a marked jump means that jump, which in a long history is narrower than a finger. @param {MouseEvent} event */
  function indexAt(event) {
    const SNAP = 10;
    const offset = event.clientX - element.getBoundingClientRect().left;
    const jump = moments.findIndex(
      (_, index) =>
        isMarked(index) && offset > x(index - 1) + (x(1) - x(0) > SNAP ? SNAP : -SNAP) && offset < x(index) + SNAP,
    );
    return jump >= 0 ? jump : within(last && ((offset - x(0)) / (x(last) - x(0))) * last);
  }

  function onkeydown(/** @type {KeyboardEvent} */ event) {
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowDown: -1,
      ArrowUp: 1,
      PageDown: -10,
      PageUp: 10,
      Home: -last,
      End: last,
    }[event.key];
    if (!step) return;
    event.preventDefault();
    pick(at(within(chosen + step)));
  }

  function onpointermove(/** @type {PointerEvent} */ event) {
    const index = indexAt(event);
    fill(describe(tip, { hidden: false, style: { "--at": x(index) / width } }), words(at(index)));
  }

  const element = h(
    "div",
    {
      class: "chart",
      role: "slider",
      tabindex: 0,
      "aria-label": "Moment",
      "aria-valuemin": 0,
      "data-key": "chart",
      onkeydown,
      onpointermove,
      onpointerleave: () => (tip.hidden = true),
      onclick: (/** @type {MouseEvent} */ event) => pick(at(indexAt(event))),
    },
    picture,
    tip,
  );
  onResize(element, signal, draw);
  return { element, show };
}
