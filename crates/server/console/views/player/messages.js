// Reaching a player who is online: a line of chat, a kick, and the kick that a change may need.

import { playerPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { nameOf, sentence } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { field, input, toast } from "../../ui/parts.js";

/** @typedef {{uuid: string, name: string | null}} Who */

/**
 * @param {Who} player
 * @param {string} route
 * @param {(form: Record<string, string>) => object} body
 * @param {{title: string, verb: string, fields: Child, isDangerous?: boolean}} dialog
 */
function reach(player, route, body, dialog) {
  propose({
    ...dialog,
    question: "Go ahead?",
    request: (form) => ({ path: playerPath(player.uuid, route), body: body(form) }),
    preview: (/** @type {ChangeReport} */ report) => h("p", {}, `${sentence(`they ${report.message}`)}.`),
    done({ status, message }) {
      toast(status === "changed" ? "good" : "warn", [h("b", {}, nameOf(player)), `: ${message}`]);
      dispatchEvent(new Event("changed"));
    },
  });
}

/** @param {Who} player */
export function tell(player) {
  reach(player, "tell", ({ text }) => ({ text }), {
    title: `Tell ${nameOf(player)}`,
    verb: "Send",
    fields: field("Message", input("text", { required: true })),
  });
}

/** @param {Who} player */
export function kick(player) {
  reach(player, "kick", ({ reason }) => ({ reason: reason?.trim() || null }), {
    title: `Kick ${nameOf(player)}`,
    verb: "Kick",
    isDangerous: true,
    fields: field("Reason", input("reason"), "They see it, and can join again at once."),
  });
}

/** The form's `kick`, for a change that a stock server cannot make while the player is on it. */
export function kickChoice() {
  return h(
    "label",
    "choice",
    input("kick", { type: "checkbox", value: "true" }),
    h("b", {}, "Disconnect them if it is needed"),
    h("small", "muted", "On a stock server, some changes wait until the player leaves."),
  );
}
