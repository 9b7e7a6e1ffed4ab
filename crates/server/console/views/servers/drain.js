// Keeping players out of a server, and moving them off it.

import { h } from "../../lib/dom.js";
import { counted, nameOf } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { field, notice, select, someOf } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";

/** @param {string} server @param {boolean} drained */
export function setDrained(server, drained) {
  const effect = drained
    ? "Nobody can join it until you let them, or it restarts. Its players stay."
    : "Players can join it again.";
  propose({
    title: drained ? `Keep players out of ${server}` : `Let players into ${server}`,
    verb: drained ? "Keep them out" : "Let them in",
    request: () => ({ method: "PUT", path: "api/drain", body: { server, drained } }),
    preview: () => h("p", {}, effect),
    done: () => toast("good", [h("b", {}, server), `: ${effect}`]),
  });
}

/** @param {string} from @param {string[]} others */
export function drain(from, others) {
  propose({
    title: `Move every player from ${from}`,
    verb: "Move",
    fields: field("To", select("to", others), "Nobody can join it afterwards, until you let them or it restarts."),
    request: ({ to }) => ({ path: "api/drain", body: { from, to } }),
    preview(/** @type {ChangeReport[]} */ reports, { to }) {
      const left = reports.filter((report) => !hasMoved(report));
      const moved = reports.filter(hasMoved);
      return [
        h(
          "p",
          {},
          `${counted(moved.length, "player")} would go from ${from} to ${to}, each to their last place there.`,
        ),
        someOf(moved.map(nameOf)),
        left.length > 0 &&
          notice("warn", ["These would stay:", someOf(left.map((it) => `${nameOf(it)}: ${it.message}`))]),
        h("p", "muted", "Once it has begun, it cannot be stopped."),
      ];
    },
    done(reports, { to }) {
      const left = reports.filter((report) => !hasMoved(report));
      const why = left[0] ? `, and ${left.length} not: ${left[0].message}` : "";
      toast(left.length ? "warn" : "good", `${counted(reports.length - left.length, "player")} moved to ${to}${why}.`);
    },
  });
}

/** @param {ChangeReport} report */
const hasMoved = (report) => report.status === "changed";
