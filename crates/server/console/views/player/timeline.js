// A player's history: the chart, the list of saves, and what the chosen one changed.

import { link, remember } from "../../lib/address.js";
import { h, onResize, redraw } from "../../lib/dom.js";
import { counted, dateAndTime, number } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { itemName, itemNamed } from "../../ui/items.js";
import { badge, card, empty, searchBox, switcher } from "../../ui/parts.js";
import { chart, jumpsIn, largeLosses, sizeOf } from "./chart.js";
import { momentDetail } from "./moment.js";
import { followMoments } from "./moments.js";

/** More than thinning leaves of a year of play. */
const MAX_MOMENTS = 3000;
const LISTED_AROUND = 60;
const TYPING_PAUSE = 300;

/** From the narrowest. Each ends at the newest save. */
const RANGES = [
  { name: "hour", label: "Last hour", hours: 1 },
  { name: "day", label: "Last day", hours: 24 },
  { name: "week", label: "Last week", hours: 168 },
  { name: "all", label: "All", hours: Infinity },
];

/** @param {Page} page @param {Profile} player @param {boolean} isGone @returns {Promise<Tab>} */
export async function timelineTab(page, player, isGone) {
  /** @type {Moment[]} */
  let all = [];
  /** What `all` counts, and what has been asked for. Empty is every item. */
  let countedItem = "";
  let askedItem = page.query.get("item") ?? "";
  /** The revision that somebody has picked. Until then it is the last large loss, the largest jump, or the newest save. */
  let picked = Number(page.query.get("at")) || null;
  /** @type {Moment | undefined} */
  let chosen;
  /** The large losses, or the jumps of the one item. @type {Set<Moment>} */
  let marked = new Set();
  let range = "all";
  let typing = 0;

  const titles = h("div", "toolbar");
  const owned = h("datalist", { id: "charted" });
  const list = h("ol", { class: "moments", "aria-label": "Saves", onkeydown });
  const plot = chart(pick, page.signal);
  const detail = momentDetail(page, isGone, (id) => chartItem((itemBox.value = id)));
  const itemBox = searchBox("Chart one item", { value: askedItem, list: "charted", oninput });
  const load = followMoments(page, player.uuid, MAX_MOMENTS, takeMoments);

  /** @param {Moment[]} moments @param {string} item */
  function takeMoments(moments, item) {
    // A long history is sampled anew each time, which must not take away the save that is being looked at.
    const isSampledOut =
      chosen?.revision === picked && item === countedItem && !moments.some((it) => it.revision === picked);
    all =
      isSampledOut && chosen ? [...moments, chosen].sort((a, b) => Date.parse(a.time) - Date.parse(b.time)) : moments;
    countedItem = item;
    const notable = item ? jumpsIn(all).sort((a, b) => sizeOf(a) - sizeOf(b)) : largeLosses(all);
    marked = new Set(notable);
    const find = (/** @type {number | null | undefined} */ revision) => all.find((it) => it.revision === revision);
    const before = chosen?.revision;
    // Somebody who is playing is saved each second, which is too fast to read along.
    const newest = (player.server && find(before)) || all.at(-1);
    chosen = find(picked) ?? notable.at(-1) ?? newest;
    draw();
    if (chosen?.revision !== before) centreList();
  }

  /** @param {Moment} moment */
  function pick(moment) {
    chosen = moment;
    picked = moment.revision;
    remember({ at: picked });
    const hadFocus = list.contains(document.activeElement);
    draw();
    if (hadFocus) currentRow()?.focus();
    else centreList();
  }

  /** @param {string} item */
  function chartItem(item) {
    askedItem = itemNamed(item.trim());
    picked = null;
    remember({ item: askedItem, at: null });
    load(player.revision, askedItem);
  }

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(() => page.signal.aborted || chartItem(itemBox.value), TYPING_PAUSE);
  }

  function onkeydown(/** @type {KeyboardEvent} */ event) {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || !chosen) return;
    event.preventDefault();
    pick(all[all.indexOf(chosen) + step] ?? chosen);
  }

  /** The ranges that differ from all of history, and have enough in them to draw. Each with the index of its first save. */
  function usefulRanges() {
    const end = Date.parse(all.at(-1)?.time ?? "");
    const firstWithin = (/** @type {number} */ hours) =>
      all.findIndex((it) => end - Date.parse(it.time) <= hours * 3_600_000);
    const ranges = RANGES.map((it) => ({ ...it, first: firstWithin(it.hours) }));
    return ranges.filter(({ name, first }) => name === "all" || (first > 0 && first < all.length - 2));
  }

  function draw() {
    nothing.hidden = Boolean(chosen);
    history.hidden = !chosen;
    if (!chosen) return;
    const index = all.indexOf(chosen);
    const ranges = usefulRanges();
    // A save that is chosen from outside the range widens it.
    const hours = RANGES.find((it) => it.name === range)?.hours ?? Infinity;
    const shown = ranges.find((it) => it.hours >= hours && it.first <= index);
    range = shown?.name ?? "all";
    function narrow(/** @type {string} */ name) {
      range = name;
      pick(/** @type {Moment} */ (all[Math.max(index, ranges.find((it) => it.name === name)?.first ?? 0)]));
    }
    redraw(
      titles,
      h("h2", {}, countedItem ? `${itemName(countedItem)} owned` : "Items owned"),
      h("span", "muted", counted(all.length, "save")),
      verdict(),
      ranges.length > 1 &&
        switcher("Range", Object.fromEntries(ranges.map((it) => [it.name, it.label])), range, narrow),
    );
    plot.show(all.slice(shown?.first), chosen, marked, countedItem !== "");
    const start = Math.max(0, index - LISTED_AROUND);
    const rows = all.slice(start, index + LISTED_AROUND).map(row);
    const newer = all.length - start - rows.length;
    redraw(
      list,
      newer > 0 && leap(`${number(newer)} newer`, all.at(-1)),
      rows.reverse(),
      start > 0 && leap(`${number(start)} older`, all[start - 1]),
    );
    detail.show(player, chosen, all[index - 1]);
  }

  /** A row that leads to the saves which the list leaves out. @param {string} label @param {Moment | undefined} moment */
  function leap(label, moment) {
    const onclick = () => moment && pick(moment);
    return h("li", {}, h("button", { type: "button", class: "muted", tabindex: -1, onclick }, `${label}…`));
  }

  function verdict() {
    if (countedItem && all.every((moment) => moment.items === 0)) return badge("warn", "Never owned");
    const jumps = marked.size;
    if (countedItem) return badge(jumps ? "warn" : "plain", jumps ? counted(jumps, "jump") : "No jump");
    if (!jumps) return badge("plain", "No large loss");
    return badge("bad", jumps === 1 ? "1 large loss" : `${jumps} large losses`);
  }

  /** @param {Moment} moment */
  function row(moment) {
    const attributes = {
      type: "button",
      class: `save ${marked.has(moment) && moment.lost > 0 ? "loss" : ""}`,
      "aria-current": moment === chosen && "true",
      tabindex: moment === chosen ? 0 : -1,
      onclick: () => pick(moment),
    };
    const change = [
      moment.lost > 0 && h("b", "lost", `−${number(moment.lost)}`),
      moment.gained > 0 && h("b", "gained", `+${number(moment.gained)}`),
    ];
    const content = [
      h("span", "words", dateAndTime(moment.time), h("small", "muted", `${moment.revision} · ${moment.reason}`)),
      moment.hints.length > 0 &&
        h(
          "span",
          { class: "muted", role: "img", "aria-label": moment.hints.join("; "), title: moment.hints.join("\n") },
          icon("chest"),
        ),
      moment.pinned &&
        h("span", { class: "pinned", role: "img", "aria-label": "Pinned", title: "Pinned" }, icon("bookmark")),
      h("span", "change", change),
    ];
    return h("li", { "data-key": moment.revision }, h("button", attributes, content));
  }

  const currentRow = () => /** @type {HTMLElement | null} */ (list.querySelector("[aria-current]"));

  function centreList() {
    const current = currentRow();
    if (current) list.scrollTop = current.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
  }

  const advice = "Import a backup on the Problems page, and its saves appear here.";
  const toProblems = h("a", { class: "button", href: link(["problems"]) }, "Go to Problems");
  const nothing = card(null, empty("undo", "No history", advice, toProblems));
  const history = h(
    "div",
    "stack",
    card(null, titles, plot.element, h("label", "search charted", icon("search"), itemBox, owned)),
    h("div", "columns history", detail.element, h("section", "card flush", list)),
  );
  nothing.hidden = true;
  history.hidden = true;
  // Only its first size counts. After that, the list stays where it has been scrolled to.
  const sized = new AbortController();
  onResize(list, AbortSignal.any([sized.signal, page.signal]), () => {
    centreList();
    if (list.clientHeight > 0) sized.abort();
  });
  return {
    content: [nothing, history],
    show(now) {
      player = now;
      const ids = [...new Set(now.items?.map((stack) => stack.id))].sort();
      redraw(
        owned,
        ids.map((value) => h("option", { value }, itemName(value))),
      );
      return load(now.revision, askedItem);
    },
  };
}
