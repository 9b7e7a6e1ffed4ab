// The list of players, searched as you type.

import { lastVisit, link, remember, rememberForReturn } from "../lib/address.js";
import { h, redraw } from "../lib/dom.js";
import { coordinates, counted, sentence } from "../lib/format.js";
import { ignoreRestOfClick } from "../ui/clicks.js";
import { icon } from "../ui/icons.js";
import {
  button,
  empty,
  heading,
  playerLink,
  presence,
  searchBox,
  switcher,
  table,
  timeAgo,
  waiting,
} from "../ui/parts.js";

const PAGE_SIZE = 30;
const VIEWS = { recent: "Recent", name: "A to Z", online: "Online" };

/** @param {Page} page */
export async function playersView(page) {
  let view = page.query.get("view") ?? "recent";
  /** Where each page before this one ended. The server keeps the order of the first for the others. */
  let cursors = lastVisit().cursors ?? [];
  const top = h("div");
  const results = h("section", "card flush");
  const followList = page.feed();
  let loading = Promise.resolve(/** @type {unknown} */ (null));

  function load() {
    const search = box.value.trim();
    const order = view === "name" || search ? "name" : "online_first";
    const query = { search, order, online: view === "online", after: cursors.at(-1), limit: PAGE_SIZE, problems: true };
    loading = followList("api/players", query, draw);
    return loading;
  }

  /** @param {PlayersPage} found */
  function draw({ players, next }) {
    const pager = h(
      "footer",
      "pager",
      cursors.length > 0 && button("Previous", () => turn(cursors.slice(0, -1))),
      h("span", "muted", `Page ${cursors.length + 1}`),
      // Until the next page has come, this button still leads to it.
      next && button("Next", () => next !== cursors.at(-1) && turn([...cursors, next])),
    );
    const rows = players.length ? playersTable(players, page.status) : nobody(box.value.trim(), view);
    redraw(results, rows, (next || cursors.length > 0) && pager);
  }

  /** @param {string[]} to */
  async function turn(to) {
    // The top of the next page comes under the pointer.
    ignoreRestOfClick();
    cursors = to;
    rememberForReturn({ cursors });
    await load();
    page.scrollToTop();
  }

  function search(chosen = view) {
    view = chosen;
    remember({ search: box.value, view: view !== "recent" && view });
    turn([]);
  }

  async function onkeydown(/** @type {KeyboardEvent} */ event) {
    const links = () => [...results.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && (event.target === box || links().some((it) => it === event.target))) {
      event.preventDefault();
      (links()[links().findIndex((it) => it === event.target) + step] ?? box).focus();
    } else if (event.key === "Enter" && event.target === box && box.value.trim()) {
      await loading;
      links()[0]?.click();
    }
  }

  const box = searchBox("Search by name or UUID", {
    id: "search",
    value: page.query.get("search"),
    oninput: () => search(),
  });
  await page.follow("api/status", {}, (/** @type {Status} */ { stored_players, counters }) => {
    const online = counters ? `, ${counters.players} on this server` : "";
    redraw(top, heading("Players", stored_players === null ? "Counting…" : counted(stored_players, "player") + online));
  });
  // Until the server has indexed a large folder, the list keeps nobody from the search or the menu.
  redraw(results, waiting("Sorting the players…"));
  const listed = load();
  if (page.status.stored_players !== null) await listed;
  const shortcut = h("kbd", { "aria-hidden": "true" }, "/");
  const toolbar = h(
    "div",
    "toolbar",
    h("label", "search", icon("search"), box, shortcut),
    switcher("Show", VIEWS, view, search),
  );
  return [top, h("div", { class: "stack", onkeydown }, toolbar, results)];
}

/** @param {Entry[]} players @param {Status} status @param {string} [counting] The title of a column for `count`. */
export function playersTable(players, status, counting) {
  const row = (/** @type {Entry} */ player) => {
    const [problem] = [player.unreadable ?? [], player.problems ?? [], player.notices ?? []].flat();
    const cells = [
      [playerLink(player), problem && h("p", "flag", icon("warning"), sentence(problem))],
      counting ? h("b", {}, counted(player.count ?? 0, "item")) : presence(player, status),
      !player.unreadable && [
        h("bdi", {}, player.world ?? "default world"),
        " ",
        h("span", "muted figures", coordinates(player.position)),
      ],
      !player.unreadable && h("span", "muted", timeAgo(player.time)),
    ];
    return { key: player.uuid, cells };
  };
  return h("div", "players", table(["Player", counting ?? "Status", "Place", "Last saved"], players.map(row)));
}

/** @param {string} search @param {string} view */
function nobody(search, view) {
  if (search) {
    const lookUp = h(
      "a",
      { class: "button", href: link(["players", search]) },
      "Look for removed players and similar names",
    );
    return empty(
      "search",
      `Nobody${view === "online" ? " online" : ""} matches “${search}”`,
      "Try part of the name, or the start of their UUID.",
      lookUp,
    );
  }
  return view === "online"
    ? empty(
        "players",
        "Nobody is online",
        "Players show here while a Wayhold server or the plugin has them. A stock server alone does not tell.",
      )
    : empty("players", "No players yet", [
        "They appear at their first save. To look around first, start ",
        h("code", {}, "wayhold serve --bots 20"),
        " in an empty folder.",
      ]);
}
