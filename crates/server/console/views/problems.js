// What would stop players from playing, the changes that did not arrive, and the remedies that touch everybody.

import { h, redraw } from "../lib/dom.js";
import { counted, nameOf, sentence } from "../lib/format.js";
import { propose } from "../ui/change.js";
import {
  badge,
  button,
  empty,
  failure,
  heading,
  playerLink,
  someOf,
  sweepFooter,
  table,
  waiting,
} from "../ui/parts.js";
import { toast } from "../ui/toasts.js";
import { importBackup } from "./import.js";
import { pendingNotice } from "./player/inbox.js";

const SHOWN = 500;
const SHOWN_INBOXES = 100;

/** @typedef {{checked: number, total: number, problems: Problem[]}} Checked */
/** @typedef {{total: number, players: (Entry & {pending: Pending[]})[]}} Inboxes */

/** @param {Page} page */
export async function problemsView(page) {
  const changes = h("div");
  const results = h("section", "card flush", waiting("Checking every player…"));
  const repairing = h("span");

  async function check() {
    const startedAt = Date.now();
    /** @type {[Checked, Inboxes]} */
    const [{ checked, total, problems }, inboxes] = await Promise.all([
      page.get("api/check", { limit: SHOWN }),
      page.get("api/inboxes", { limit: SHOWN_INBOXES }),
    ]);
    const canRepair = page.mayChange && (total > SHOWN || problems.some((problem) => problem.repairable));
    const tally = `${counted(total, "problem")} among ${counted(checked, "player")}`;
    redraw(repairing, canRepair && button("Repair what is safe", repairAll, { kind: "primary" }));
    redraw(changes, inboxes.total > 0 && inboxesCard(inboxes, page));
    redraw(
      results,
      total > 0
        ? h("div", "problems", table(["Player", "Problem", "Remedy"], problems.map(row)))
        : empty(
            "check",
            inboxes.total ? "The files are sound" : "All is well",
            "Nothing would stop anybody from playing.",
          ),
      sweepFooter(total > SHOWN ? `The first ${SHOWN} of ${tally}` : tally, startedAt, again),
    );
  }
  const again = page.repeat(check, (error) => {
    redraw(changes);
    redraw(results, failure(error, again));
  });
  const importing = button("Import a backup", () => importBackup(page.status), { icon: "upload" });
  const about = "Damaged files, stranded players, and changes that have not arrived";
  return [heading("Problems", about, page.mayChange && [importing, repairing]), changes, results];
}

/** @param {Inboxes} inboxes @param {Page} page */
function inboxesCard({ players, total }, page) {
  const inbox = (/** @type {Inboxes["players"][0]} */ player) =>
    h(
      "li",
      { "data-key": `inbox ${player.uuid}` },
      playerLink(player),
      h(
        "div",
        "stack",
        player.pending.map((change) => pendingNotice(player, change, page.mayChange)),
      ),
    );
  return h(
    "section",
    "card",
    h("h2", {}, "Changes that have not arrived"),
    h("ul", "inboxes", players.map(inbox)),
    total > players.length && h("p", "muted", `These are the first ${players.length} of ${counted(total, "player")}.`),
  );
}

/** @param {Problem} problem */
function row({ uuid, name, problem, fix, repairable }) {
  // The advice is worded for the command line, with commands in backticks.
  const advice = fix
    .replace("`check --repair`", "A repair")
    .split("`")
    .map((part, at) => (at % 2 ? h("code", {}, part) : at ? part : sentence(part)));
  const cells = [
    uuid ? playerLink({ uuid, name }) : h("span", "muted", "Nobody"),
    sentence(problem),
    [repairable ? badge("good", "Safe to repair") : badge("warn", "Needs you"), h("p", "muted", advice)],
  ];
  return { key: `${uuid} ${problem}`, cells };
}

/** @typedef {{repairs: ChangeReport[], problems: (Problem & {repaired: boolean})[]}} Repaired */

function repairAll() {
  const safe = (/** @type {Repaired} */ { problems }) => problems.filter((problem) => problem.repairable);
  const line = (/** @type {Problem} */ { uuid, name, problem, fix }) => [
    h("b", {}, uuid ? nameOf({ uuid, name }) : "The database"),
    `: ${problem}. ${fix.replace(/^`.*?`/, "This")}.`,
  ];
  propose({
    title: "Repair what is safe",
    verb: "Repair",
    request: () => ({ path: "api/repair" }),
    binding: (/** @type {Repaired} */ found) => ({
      body: { problems: safe(found).map(({ uuid, problem }) => ({ uuid, problem })) },
    }),
    isPointless: (found) => !safe(found).length,
    preview: (found) =>
      safe(found).length
        ? [someOf(safe(found).map(line)), h("p", "muted", "What is replaced stays in each player's history.")]
        : h("p", {}, "There is nothing that a repair would mend."),
    done(answer) {
      const left = safe(answer).filter((problem) => !problem.repaired).length;
      const repaired = `${counted(safe(answer).length - left, "problem")} repaired`;
      const cause = answer.repairs.find((report) => report.status !== "changed")?.message;
      toast(
        left ? "warn" : "good",
        left ? `${repaired}, and ${left} not${cause ? `: ${cause}` : ""}.` : `${repaired}.`,
      );
    },
  });
}
