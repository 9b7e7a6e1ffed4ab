// Taking a backup into history.

import { h } from "../lib/dom.js";
import { counted, dateAndTime, number } from "../lib/format.js";
import { propose } from "../ui/change.js";
import { field, input, notice, someOf } from "../ui/parts.js";
import { toast } from "../ui/toasts.js";

/** @typedef {{added: number, known: number, failed: {problem: string}[]}} Imported */

/** How the game writes the time into a backup's name. */
const DATE_IN_NAME = /\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d/;

/**
 * The game writes its times with no zone, so only the server can read them: the browser may be in another.
 * @param {File} file
 * @param {string} typed
 * @param {string} zone
 * @returns {{date?: string, words: string}}
 */
function dating(file, typed, zone) {
  const inZone = `in the server's time zone (${zone})`;
  if (typed) return { date: typed, words: `${typed.replace("T", " ")}, ${inZone}` };
  if (DATE_IN_NAME.test(file.name)) return { words: `by the time in the file's name, ${inZone}` };
  if (/\.(zip|gz|tgz|tar)$/i.test(file.name)) return { words: `as each file in the archive is, ${inZone}` };
  const date = new Date(file.lastModified).toISOString();
  return { date, words: `${dateAndTime(date)}, when the file was last changed` };
}

/** @param {Status} status */
export function importBackup({ time_zone }) {
  const picker = input("file", { type: "file", accept: ".zip,.gz,.tgz,.tar,.json,.bak", required: true });
  const chosen = () => /** @type {File} */ (picker.files?.[0]);
  propose({
    title: "Import a backup into history",
    verb: "Import",
    fields: [
      field("File", picker, "A backup as .zip or .tar.gz, or one player's file. No player's present state changes."),
      field(
        "Made on",
        input("date", { type: "datetime-local", step: 1 }),
        `By the server's clock (${time_zone}). Leave it empty to go by the file.`,
      ),
    ],
    request({ date: typed = "" }) {
      const file = chosen();
      const player = /^[\da-f-]{36}(?=.*\.json)/i.exec(file.name)?.[0];
      const { date } = dating(file, typed, time_zone);
      return { path: "api/import", body: file, query: { player, name: file.name, history_only: true, date } };
    },
    isPointless: (/** @type {Imported} */ { added }) => added === 0,
    preview: ({ added, known, failed }, { date = "" }) => [
      h("p", {}, `${counted(added, "save")} would be added, and history already has ${number(known)}.`),
      added > 0 && h("p", "muted", `Dated ${dating(chosen(), date, time_zone).words}.`),
      failed.length > 0 && notice("warn", ["Passed over:", someOf(failed.map((it) => it.problem))]),
    ],
    done({ added, failed }) {
      const left = failed.length ? `, and ${failed.length} passed over` : "";
      toast(left ? "warn" : "good", `${counted(added, "save")} added to history${left}.`);
    },
  });
}
