// One player: who they are, what is wrong, and the tabs.

import { link } from "../../lib/address.js";
import { codeOf, orElse, playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { nameOf, placeOn, sentence } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { avatar, badge, button, heading, messageOf, notice, presence, timeAgo } from "../../ui/parts.js";
import * as actions from "./actions.js";
import { undo } from "./change.js";
import { documentTab } from "./document.js";
import { pendingNotice } from "./inbox.js";
import { kick, tell } from "./messages.js";
import { overviewTab } from "./overview.js";
import { teleport } from "./teleport.js";
import { timelineTab } from "./timeline.js";

const TABS = { overview: "Overview", timeline: "Timeline", document: "Document" };

/** @param {Page} page */
export async function playerView(page) {
  const [asked = "", wanted = "overview"] = page.path;
  /** Why they cannot be shown as they are now. @type {unknown} */
  let gone = null;
  /** @type {Profile} */
  const first = await page.get(playerPath(asked)).catch((error) => {
    if (!["removed", "damaged"].includes(codeOf(error) ?? "")) throw error;
    gone = error;
    return lastKnown(page, asked);
  });
  const name = gone ? "timeline" : wanted;
  const open = name === "timeline" ? timelineTab : name === "document" ? documentTab : overviewTab;
  const tab = await open(page, first, gone !== null);
  const top = h("div");
  const problems = h("div", "stack");
  function show(/** @type {Profile} */ now) {
    redraw(top, banner(page, now, gone));
    redraw(problems, gone ? notice("bad", `${messageOf(gone)}.`) : troubles(page, now));
    return tab.show(now);
  }
  // Whether a player is there at all decides what the page consists of.
  await Promise.all([
    show(first),
    page.follow(
      playerPath(first.uuid),
      {},
      (now) => (gone ? page.reload() : show(now)),
      (error) => codeOf(error) !== codeOf(gone) && page.reload(),
    ),
  ]);
  // A removal is also the end of what waited for them.
  const inbox = h("div", "stack");
  if (codeOf(gone) === "removed") {
    await page.follow(playerPath(first.uuid, "inbox"), {}, (/** @type {Pending[]} */ pending) =>
      redraw(
        inbox,
        pending.map((change) => pendingNotice({ ...first, pending }, change, page.mayChange)),
      ),
    );
  }
  const tabLink = (/** @type {[string, string]} */ [key, label]) =>
    h(
      "a",
      { href: link(["players", first.uuid, key]), "aria-current": key === name && "page", "data-key": `tab-${key}` },
      label,
    );
  const tabs = h("nav", { class: "tabs", "aria-label": "Player" }, Object.entries(TABS).map(tabLink));
  return [top, problems, inbox, !gone && tabs, tab.content];
}

/** A removed or damaged player, as their history has them. @param {Page} page @param {string} player */
async function lastKnown(page, player) {
  /** @type {{revisions: Revision[]}} */
  const { revisions } = await page.get(playerPath(player, "history"));
  const last = revisions.find((revision) => !revision.removed);
  const nobody = { uuid: player, name: null };
  return {
    ...(last ? await page.get(playerPath(player), { at: last.revision }).catch(orElse(nobody)) : nobody),
    pending: [],
  };
}

/** @param {Page} page @param {Profile} player @param {unknown} gone */
function banner(page, player, gone) {
  const about = gone
    ? badge("bad", codeOf(gone) === "removed" ? "Removed" : "Damaged")
    : [
        presence(player, page.status),
        h("span", "place", placeOn(player, player.server ? null : player.place_server)),
        h("span", {}, "saved ", timeAgo(player.time)),
      ];
  const onMap = h(
    "a",
    { class: "button", href: link(["map"], { player: player.uuid }), "data-key": "map" },
    icon("map"),
    "Map",
  );
  const changes = page.mayChange && [
    button("Teleport", () => teleport(player, page.status), { icon: "pin" }),
    button("Give", () => actions.give(player), { icon: "gift" }),
    button("Take", () => actions.take(player)),
    player.server && [
      button("Tell", () => tell(player), { icon: "chat" }),
      button("Kick", () => kick(player), { icon: "leave" }),
    ],
    button("Undo the last change", () => undo(player), { kind: "bare", icon: "undo" }),
    button("Remove player", () => actions.remove(player), { kind: "bare", icon: "trash" }),
  ];
  const element = heading(nameOf(player), about, !gone && [onMap, changes]);
  element.prepend(avatar(player));
  return element;
}

/** @param {Page} page @param {Profile} player */
function troubles(page, player) {
  const found = [...(player.problems ?? []), ...(player.notices ?? [])];
  const repair = page.mayChange && button("Repair", () => actions.repair(player));
  return [
    found.length > 0 &&
      notice(
        "bad",
        found.map((text) => h("p", {}, sentence(text))),
        repair,
      ),
    player.pending.map((change) => pendingNotice(player, change, page.mayChange)),
  ];
}
