// Reaching a player who is online: a line of chat, or a kick.

import { playerPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { nameOf, sentence } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { field, input } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";
import { newId } from "./change.js";

/**
 * @param {Who} player
 * @param {string} route
 * @param {(form: Form) => object} body
 * @param {{title: string, verb: string, fields: Child, isDangerous?: boolean}} dialog
 */
function reach(player, route, body, dialog) {
  propose({
    ...dialog,
    conditions: async () => ({ id: newId() }),
    request: (form) => ({ path: playerPath(player.uuid, route), body: body(form) }),
    preview: (/** @type {ChangeReport} */ report) => h("p", {}, `${sentence(`they ${report.message}`)}.`),
    done({ status, message }) {
      toast(status === "changed" ? "good" : "warn", [h("b", {}, nameOf(player)), `: ${message}`]);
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
