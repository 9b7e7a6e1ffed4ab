// What would stop players from playing, and the remedies that touch everybody.

import { fill, h } from "../lib/dom.js";
import { counted, number, sentence } from "../lib/format.js";
import { propose } from "../ui/change.js";
import {
  badge,
  button,
  empty,
  failure,
  field,
  heading,
  input,
  notice,
  playerLink,
  table,
  toast,
  waiting,
} from "../ui/parts.js";

const SHOWN = 500;
const LISTED = 20;
const EVERYBODY_OFFLINE = "Is everybody offline?";

/** @param {Page} page */
export async function problemsView(page) {
  const [results, repairing] = [h("section", "card flush", waiting("Checking every player…")), h("span")];
  page.get("api/check", { limit: SHOWN }).then(
    (/** @type {{checked: number, total: number, problems: Problem[]}} */ { checked, total, problems }) => {
      if (!total)
        return fill(
          results,
          empty("check", "All is well", `${counted(checked, "player")} checked. Nothing would stop them from playing.`),
        );
      const canRepair = page.mayChange && (total > SHOWN || problems.some((problem) => problem.repairable));
      fill(repairing, canRepair && button("Repair what is safe", repairAll, { kind: "primary" }));
      const tally = `${counted(total, "problem")} among ${counted(checked, "player")}${total > SHOWN ? `. These are the first ${SHOWN}` : ""}`;
      return fill(
        results,
        h("div", "problems", table(["Player", "Problem", "Remedy"], problems.map(row))),
        h("footer", "pager muted", tally),
      );
    },
    (error) => fill(results, failure(error, page.reload)),
  );
  const actions = page.mayChange && [button("Import a backup", importBackup, { icon: "upload" }), repairing];
  return [heading("Problems", "Damaged files, stranded players, and what the game would refuse", actions), results];
}

/** @param {Problem} problem */
function row({ uuid, name, problem, fix, repairable }) {
  // The advice is worded for the command line, with commands in backticks.
  const advice = fix
    .replace("`check --repair`", "A repair")
    .split("`")
    .map((part, at) => (at % 2 ? h("code", {}, part) : at ? part : sentence(part)));
  return [
    uuid ? playerLink({ uuid, name }) : h("span", "muted", "Nobody"),
    sentence(problem),
    [repairable ? badge("good", "Safe to repair") : badge("warn", "Needs you"), h("p", "muted", advice)],
  ];
}

/** @param {string[]} lines */
export function someOf(lines) {
  return h(
    "ul",
    "bullets",
    lines.slice(0, LISTED).map((line) => h("li", {}, line)),
    lines.length > LISTED && h("li", "muted", `and ${number(lines.length - LISTED)} more`),
  );
}

function repairAll() {
  const changed = (/** @type {{repairs: ChangeReport[]}} */ { repairs }) =>
    repairs.filter((report) => report.status === "changed");
  propose({
    title: "Repair what is safe",
    verb: "Repair",
    question: EVERYBODY_OFFLINE,
    request: () => ({ path: "api/repair" }),
    binding: (/** @type {{repairs: ChangeReport[], problems: Problem[]}} */ { problems }) => ({
      body: { problems: problems.filter((it) => it.repairable).map(({ uuid, problem }) => ({ uuid, problem })) },
    }),
    preview: (/** @type {{repairs: ChangeReport[]}} */ { repairs }) => [
      someOf(repairs.map((report) => `${report.name ?? "Unnamed"}: ${report.message}`)),
      h("p", "muted", "What is replaced stays in each player's history."),
    ],
    done(answer) {
      const left = answer.repairs.length - changed(answer).length;
      toast(
        left ? "warn" : "good",
        `${counted(changed(answer).length, "player")} repaired${left ? `, and ${left} not` : ""}.`,
      );
      dispatchEvent(new Event("changed"));
    },
  });
}

/** @typedef {{added: number, known: number, made_current: string[], failed: {problem: string}[]}} Imported */

function importBackup() {
  const date = input("date", { type: "datetime-local", step: 1, required: true });
  const file = input("file", {
    type: "file",
    accept: ".zip,.gz,.tgz,.tar,.json,.bak",
    required: true,
    oninput: guessDate,
  });
  function guessDate() {
    const { name = "", lastModified = Date.now() } = file.files?.[0] ?? {};
    const named = /(\d{4}-\d\d-\d\d)_(\d\d)-(\d\d)-(\d\d)/.exec(name);
    const local = new Date(lastModified - new Date(lastModified).getTimezoneOffset() * 60_000)
      .toISOString()
      .slice(0, 19);
    date.value = named ? `${named[1]}T${named.slice(2).join(":")}` : local;
  }
  propose({
    title: "Import a backup into history",
    verb: "Import",
    question: EVERYBODY_OFFLINE,
    fields: [
      field("File", file, "A backup as .zip or .tar.gz, or one player's file. No player's present state changes."),
      field("Made on", date),
    ],
    request() {
      const body = file.files?.[0];
      const player = /^[\da-f-]{36}(?=.*\.json)/i.exec(body?.name ?? "")?.[0];
      return {
        path: "api/import",
        body,
        query: { player, history_only: true, date: new Date(date.value).toISOString() },
      };
    },
    preview: (/** @type {Imported} */ { added, known, failed }) => [
      h("p", {}, `${counted(added, "save")} would be added, and history already has ${number(known)}.`),
      failed.length > 0 && notice("warn", ["Passed over:", someOf(failed.map((it) => it.problem))]),
    ],
    done({ added, failed }) {
      const left = failed.length ? `, and ${failed.length} passed over` : "";
      toast(left ? "warn" : "good", `${counted(added, "save")} added to history${left}.`);
      dispatchEvent(new Event("changed"));
    },
  });
}
