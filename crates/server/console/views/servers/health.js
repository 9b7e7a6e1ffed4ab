// The tick and save times of the server that runs in this process.

import { h, svg } from "../../lib/dom.js";
import { counted, milliseconds, number } from "../../lib/format.js";
import { badge, notice } from "../../ui/parts.js";

const TICK_SECONDS = 1 / 30;

/** @param {Counters} now @param {Counters[]} readings */
export function tiles(now, readings) {
  const between = (/** @type {(before: Counters, after: Counters) => number} */ measure) =>
    readings.slice(1).map((after, at) => measure(/** @type {Counters} */ (readings[at]), after));
  const mean = (/** @type {"ticks" | "saves"} */ key) =>
    between(
      (before, after) => (after[key].seconds - before[key].seconds) / (after[key].count - before[key].count || 1),
    );
  const trips = (/** @type {Counters} */ it) => Object.values(it.teleports).reduce((sum, count) => sum + count);
  const isSlow = (now.ticks.p99_seconds ?? 0) > TICK_SECONDS;
  const troubles = now.save_failures + now.leases_lost;
  return [
    troubles > 0 &&
      notice(
        "bad",
        `Since the start, ${counted(now.save_failures, "save")} failed at first and ${counted(now.leases_lost, "lease")} ran out. Check the storage, and the server's log.`,
      ),
    h(
      "div",
      "tiles",
      tile(
        "Players here",
        number(now.players),
        `in ${counted(now.worlds, "world")}`,
        readings.map((it) => it.players),
      ),
      tile(
        "Tick time",
        milliseconds(now.ticks.p99_seconds),
        isSlow ? badge("warn", "99% bound, over one tick") : "or less, for 99% of ticks",
        mean("ticks"),
      ),
      tile(
        "Save time",
        milliseconds(now.saves.p99_seconds),
        `or less, for 99% of ${number(now.saves.count)}`,
        mean("saves"),
      ),
      tile(
        "Teleports",
        number(trips(now)),
        `${number(now.teleports.failed)} failed, ${number(now.teleports.unconfirmed)} unconfirmed`,
        between((before, after) => trips(after) - trips(before)),
      ),
    ),
  ];
}

/** @param {string} label @param {string} value @param {Child} about @param {number[]} trend */
function tile(label, value, about, trend) {
  const most = Math.max(...trend) || 1;
  const points = trend
    .map((it, at) => `${(at / Math.max(1, trend.length - 1)) * 100},${22 - (it / most) * 20}`)
    .join(" ");
  const sparkline = svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polyline", { points }),
  );
  return h("section", "card tile", h("h2", "label", label), h("b", {}, value), h("small", "muted", about), sparkline);
}
