// One save of a timeline: what it changed, and what can be done with it.

import { link } from "../../lib/address.js";
import { call, isRefusal, playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { dateAndTime, placeOn, sentence } from "../../lib/format.js";
import { refreshAll } from "../../lib/live.js";
import { ignoreRestOfClick } from "../../ui/clicks.js";
import { differencesView } from "../../ui/differences.js";
import { badge, button, messageOf, notice, waiting } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";
import { restore } from "./restore.js";

/** @param {Page} page @param {boolean} isGone @param {(item: string) => void} chartItem */
export function momentDetail(page, isGone, chartItem) {
  const top = h("div", "stack tight");
  const changes = h("div");
  /** @type {{player: string, from: number | undefined, to: number} | null} */
  let wanted = null;

  const load = page.derive(async () => {
    const asked = wanted;
    if (!asked) return;
    const { player, from, to } = asked;
    /** @type {Child} */
    let content = h("p", "muted", "History begins here.");
    try {
      if (from) content = differencesView(await page.get(playerPath(player, "diff"), { from, to }), chartItem);
    } catch (error) {
      // One of the two may have been thinned out since the list was read.
      if (!isRefusal(error)) throw error;
      content = notice("warn", messageOf(error));
    }
    if (asked === wanted) redraw(changes, content);
  });

  /** @param {Profile} player @param {Moment} moment @param {Moment | undefined} before */
  function show(player, moment, before) {
    redraw(top, summary(moment), h("div", "actions", choices(page, player, moment, before, isGone)));
    if (wanted?.to === moment.revision && wanted.from === before?.revision) return;
    wanted = { player: player.uuid, from: before?.revision, to: moment.revision };
    redraw(changes, waiting("Comparing…"));
    load(wanted);
  }
  return { element: h("section", "card moment", top, changes), show };
}

/** @param {Moment} moment */
function summary(moment) {
  const about = [
    `Revision ${moment.revision}`,
    sentence(moment.reason) + (moment.by && ` by ${moment.by}`),
    !moment.removed && placeOn(moment, moment.place_server),
  ];
  const title = h("h2", {}, dateAndTime(moment.time), " ", moment.pinned && badge("warn", "Pinned"));
  return h("div", {}, title, h("p", "muted", about.filter(Boolean).join(" · ")));
}

/** @param {Who} player @param {Moment} moment */
async function togglePin(player, { revision, pinned }) {
  // A second click would take back the first.
  ignoreRestOfClick();
  try {
    await call("POST", playerPath(player.uuid, "pin"), { body: { at: revision, pinned: !pinned } });
    toast("good", `Revision ${revision} ${pinned ? "may now be thinned out with age" : "is kept for good"}.`);
  } catch (error) {
    toast("warn", messageOf(error));
  }
  refreshAll();
}

/** @param {Page} page @param {Profile} player @param {Moment} moment @param {Moment | undefined} before @param {boolean} isGone */
function choices(page, player, moment, before, isGone) {
  const address = link(["players", player.uuid, "overview"], { at: moment.revision });
  const view = !moment.removed && !isGone && h("a", { class: "button", href: address }, "View");
  if (!page.mayChange) return view;
  const undoable = before && !before.removed && (moment.lost > 0 || moment.removed) && before;
  const part = isGone ? "everything" : "lost-items";
  return [
    undoable &&
      button("Restore from before this", () => restore(player, undoable.revision, part), {
        kind: "primary",
        icon: "undo",
      }),
    !moment.removed && [
      button("Restore from this save", () => restore(player, moment.revision, "everything")),
      view,
      button(moment.pinned ? "Unpin" : "Pin", () => togglePin(player, moment), { key: "pin" }),
    ],
  ];
}
