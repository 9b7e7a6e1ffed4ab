// One player: who they are, what is wrong, and the tabs.

import { link } from "../../lib/address.js";
import { codeOf, orElse, playerPath, poll } from "../../lib/api.js";
import { h, redrawing } from "../../lib/dom.js";
import { nameOf, place, sentence } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { avatar, badge, button, heading, messageOf, notice, presence, timeAgo } from "../../ui/parts.js";
import * as actions from "./actions.js";
import { documentTab } from "./document.js";
import { kick, tell } from "./messages.js";
import { overviewTab } from "./overview.js";
import { timelineTab } from "./timeline.js";

const TABS = { overview: "Overview", timeline: "Timeline", document: "Document" };
const REFRESH = 2000;

/** @param {Page} page */
export async function playerView(page) {
  const [asked = "", wanted = "overview"] = page.path;
  /** @type {unknown} */
  let gone = null;
  /** @type {Profile} */
  const player = await page.get(playerPath(asked)).catch((error) => {
    if (!["removed", "damaged"].includes(codeOf(error) ?? "")) throw error;
    gone = error;
    return lastKnown(page, asked);
  });
  const tab = gone ? "timeline" : wanted;
  const [top, problems] = [h("div"), h("div", "stack")];
  const drawTop = redrawing(top, (/** @type {Profile} */ now) => banner(page, now, gone));
  const drawProblems = redrawing(problems, (/** @type {Profile} */ now) => troubles(page, now));
  /** @type {((now: Profile) => unknown)[]} */
  const followers = [drawTop, drawProblems];
  followers.forEach((follow) => follow(player));

  const content = await (tab === "timeline"
    ? timelineTab(page, player, gone !== null)
    : tab === "document"
      ? documentTab(page, player)
      : overviewTab(page, player, (follow) => followers.push(follow)));
  if (!gone) {
    poll(page.signal, REFRESH, async () => {
      const now = await page.get(playerPath(player.uuid)).catch(orElse(null));
      await (now ? Promise.all(followers.map((follow) => follow(now))) : page.reload());
    });
  }
  const tabLink = (/** @type {[string, string]} */ [name, label]) =>
    h(
      "a",
      { href: link(["players", player.uuid, name]), "aria-current": name === tab && "page", "data-key": `tab-${name}` },
      label,
    );
  return [
    top,
    gone
      ? notice("bad", `${messageOf(gone)}.`)
      : [problems, h("nav", { class: "tabs", "aria-label": "Player" }, Object.entries(TABS).map(tabLink))],
    content,
  ];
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
    : [presence(player, page.status), h("span", "place", place(player)), h("span", {}, "saved ", timeAgo(player.time))];
  const onMap = h(
    "a",
    { class: "button", href: link(["map"], { player: player.uuid }), "data-key": "map" },
    icon("map"),
    "Map",
  );
  const changes = page.mayChange && [
    button("Teleport", () => actions.teleport(player), { icon: "pin" }),
    button("Give", () => actions.give(player), { icon: "gift" }),
    button("Take", () => actions.take(player)),
    player.server && [
      button("Tell", () => tell(player), { icon: "chat" }),
      button("Kick", () => kick(player), { icon: "leave" }),
    ],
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
  const hasFailed = (/** @type {Pending} */ { status }) => status !== "waiting" && status !== "queued";
  const pending = (/** @type {Pending} */ change) =>
    notice(
      hasFailed(change) ? "bad" : "warn",
      `“${change.reason}”, by ${change.by}, ${hasFailed(change) ? "has failed" : "is not done yet"}: ${change.message}`,
      page.mayChange && [
        // A server tries what waits by itself.
        (hasFailed(change) || !player.server) &&
          button("Try again", () => actions.retry(player), { key: `retry-${change.id}` }),
        button("Discard", () => actions.retry(player, change), { key: change.id }),
      ],
    );
  return [
    found.length > 0 &&
      notice(
        "bad",
        found.map((text) => h("p", {}, sentence(text))),
        repair,
      ),
    player.pending.map(pending),
  ];
}
