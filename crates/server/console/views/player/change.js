// What all changes to one player share: an id, a revision to hold to, a preview of the differences, and an undo.

import { call, orElse, playerPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { nameOf, sentence } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { differencesView } from "../../ui/differences.js";
import { choice, input, notice } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";

/** The routes whose changes a stock server may be unable to make while the player is on it. */
const MAY_NEED_OFFLINE = ["restore", "undo", "repeat", "set", "repair", "remove"];

/** With an id, sending a change again after a lost answer is safe. */
export const newId = () => `console-${crypto.getRandomValues(new BigUint64Array(1))[0]}`;

/**
 * @param {Who} player
 * @param {object} change
 * @param {string} change.title
 * @param {string} change.verb
 * @param {Child | ((signal: AbortSignal) => Promise<Child>)} [change.fields]
 * @param {boolean} [change.isDangerous]
 * @param {string} change.route Below the player's own.
 * @param {(form: Form) => {method?: string, name?: string, body?: object | string}} [change.request]
 */
export function changePlayer(player, { route, fields, request = () => ({}), ...dialog }) {
  const kick =
    Boolean(player.server) &&
    MAY_NEED_OFFLINE.includes(route) &&
    choice(
      input("kick", { type: "checkbox", value: "true" }),
      "Disconnect them if it is needed",
      "On a stock server, some changes wait until the player leaves.",
    );
  propose({
    ...dialog,
    fields: typeof fields === "function" ? async (signal) => [await fields(signal), kick] : [fields, kick],
    who: nameOf(player),
    request(form) {
      const { name, ...rest } = request(form);
      return { ...rest, query: { kick: form.kick }, path: playerPath(player.uuid, route, ...(name ? [name] : [])) };
    },
    async conditions() {
      // Showing the player puts their file into history, so that the game's next one has another revision.
      await call("GET", playerPath(player.uuid)).catch(orElse(null));
      return { id: newId() };
    },
    binding: (/** @type {ChangeReport} */ { server, based_on, status, differences, warnings }) => ({
      query: {
        // An online player is saved too often to name a revision.
        based_on: server ? null : based_on,
        // The preview has shown what the server would ask about: a loss, or a gift that may be misspelt.
        confirm: status === "removed" || takesItems(differences) || (route === "give" && warnings.length > 0),
      },
    }),
    // An online player may have moved on from the save that the preview is of.
    isPointless: (report) => report.repeated || (report.status === "unchanged" && !report.server),
    preview: (report) => [
      previewOf(report, route),
      report.warnings.map((warning) => notice("warn", sentence(warning))),
    ],
    done({ status, message, warnings, id, undoable }) {
      const isPending = status === "waiting" || status === "queued";
      const tone = isPending || warnings.length ? "warn" : status === "unchanged" ? "plain" : "good";
      const text = `: ${isPending ? "not all done yet: " : ""}${[message, ...warnings].join("; ")}`;
      toast(tone, [h("b", {}, nameOf(player)), text], undoable && id !== null ? () => undo(player, id) : null);
    },
  });
}

/** @param {ChangeReport} report @param {string} route */
function previewOf({ status, message, differences, repeated }, route) {
  if (repeated) return h("p", {}, `This has been done already: ${message}.`);
  const { items, moved, events } = differences;
  const showsMuch = items.length > 0 || moved !== null || events.length > 0;
  if (route === "teleport" && status === "changed" && !showsMuch) return h("p", {}, "They are there already.");
  // A repair's message says what was wrong, which the differences do not.
  const needsWords = status !== "changed" || route === "repair" || !showsMuch;
  return [
    needsWords && h("p", {}, `${sentence(message)}.`),
    (showsMuch || differences.values.length > 0) && differencesView(differences),
    status === "waiting" && notice("warn", "What does not fit will wait in their inbox until it does."),
  ];
}

/** @param {Differences} differences */
function takesItems({ items, events }) {
  return items.some((item) => item.after < item.before) || events.some((event) => event.startsWith("changed "));
}

/** @param {Who} player @param {string} [id] The change's. The default is their last one that still stands. */
export function undo(player, id) {
  changePlayer(player, {
    title: `Undo the ${id ? "" : "last "}change to ${nameOf(player)}`,
    verb: "Undo",
    route: "undo",
    request: () => ({ body: { id } }),
  });
}
