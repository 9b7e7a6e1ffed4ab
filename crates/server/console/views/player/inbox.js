// The changes that wait for a player, or did not arrive, and what can be done about each.

import { playerPath } from "../../lib/api.js";
import { describe, h } from "../../lib/dom.js";
import { counted, nameOf } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { button, notice, someOf } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";
import { changePlayer } from "./change.js";

/** @typedef {Who & {pending: Pending[]}} Recipient */

/** @param {Pending} change */
const hasFailed = ({ status }) => status !== "waiting" && status !== "queued";

/** @param {Recipient} player @param {Pending} change @param {boolean} mayChange */
export function pendingNotice(player, change, mayChange) {
  const failure = change.status === "overwritten" ? "was lost" : "has failed";
  const text = `“${change.reason}”, by ${change.by}, ${hasFailed(change) ? failure : "is not done yet"}: ${change.message}`;
  const again = hasFailed(change)
    ? button("Make it again", () => makeAgain(player, change), { key: `again ${change.id}` })
    : // A server tries what waits by itself.
      !player.server && button("Try again", () => tryAgain(player), { key: `try ${change.id}` });
  const discarding = button("Discard", () => discard(player, change), { key: `discard ${change.id}` });
  const element = notice(hasFailed(change) ? "bad" : "warn", text, mayChange && [again, discarding]);
  return describe(element, { "data-key": `pending ${change.id}` });
}

/** @param {Who} player @param {Pending} change */
function makeAgain(player, { id, reason }) {
  const title = `Make “${reason}” again for ${nameOf(player)}`;
  changePlayer(player, { title, verb: "Make it again", route: "repeat", request: () => ({ body: { id } }) });
}

/** @param {Pending[]} left */
const tally = (left) =>
  left.length ? `${counted(left.length, "change")} still in their inbox.` : "Nothing is waiting now.";

/** @param {Recipient} player */
function tryAgain(player) {
  propose({
    title: `Try again what waits for ${nameOf(player)}`,
    verb: "Try again",
    who: nameOf(player),
    request: () => ({ path: playerPath(player.uuid, "retry"), body: {} }),
    isPointless: (/** @type {Pending[]} */ pending) => !pending.length,
    preview: (pending) => [
      h("p", {}, pending.length ? "What fits by now of these is done:" : tally(pending)),
      someOf(
        pending.map((it) => (hasFailed(it) ? `${it.reason} (sent again, unless it takes items away)` : it.reason)),
      ),
    ],
    done: (left) => toast(left.length ? "warn" : "good", [h("b", {}, nameOf(player)), `: ${tally(left)}`]),
  });
}

/** @param {Recipient} player @param {Pending} change */
function discard(player, change) {
  propose({
    title: `Discard “${change.reason}”`,
    verb: "Discard",
    isDangerous: true,
    who: nameOf(player),
    request: () => ({ path: playerPath(player.uuid, "retry"), body: { cancel: change.id } }),
    preview: () => h("p", {}, `It leaves the inbox of ${nameOf(player)}. Any part that has arrived stays theirs.`),
    done(/** @type {Pending[]} */ left) {
      const isGone = left.every((it) => it.id !== change.id);
      toast(isGone ? "good" : "warn", `“${change.reason}” was ${isGone ? "" : "not "}discarded. ${tally(left)}`);
    },
  });
}
