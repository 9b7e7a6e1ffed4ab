// What surrounds every view: the menu, and the news that holds on every page.

import { link } from "./lib/address.js";
import { describe, h, redraw } from "./lib/dom.js";
import { dateAndTime } from "./lib/format.js";
import { storageName } from "./lib/session.js";
import { liveMark, staleBanner } from "./ui/freshness.js";
import { icon } from "./ui/icons.js";
import { badge, button, notice } from "./ui/parts.js";
import { toasts } from "./ui/toasts.js";

/** @type {{name: string, label: string, icon: import("./ui/icons.js").IconName}[]} */
const MENU = [
  { name: "players", label: "Players", icon: "players" },
  { name: "map", label: "Map", icon: "map" },
  { name: "find", label: "Find", icon: "search" },
  { name: "problems", label: "Problems", icon: "warning" },
  { name: "servers", label: "Servers", icon: "servers" },
];

export const main = h("main", { tabindex: -1 });
const roleNews = h("div");
const crashNews = h("div", { class: "stack", role: "alert" });
const brand = h("span", "words");
const links = MENU.map((entry) => h("a", { href: link([entry.name]) }, icon(entry.icon), entry.label));

/** The part of the window that scrolls. What lies above and below it covers nothing. */
export const scroller = h("div", "scroller", h("div", "news", roleNews, crashNews), main);

/** @param {() => void} logOut */
export function frame(logOut) {
  const logo = h("img", { src: "icon.svg", alt: "", width: 32, height: 32 });
  const buttons = [
    button("Switch between light and dark", switchTheme, { kind: "bare", icon: "theme" }),
    button("Log out", logOut, { kind: "bare", icon: "leave" }),
  ];
  return [
    button("Skip to the content", () => main.focus(), { kind: "skip" }),
    h(
      "header",
      "sidebar",
      h("a", { class: "brand", href: link(["players"]) }, logo, brand),
      h("nav", { "aria-label": "Sections" }, links),
      h("div", "actions", liveMark, buttons),
    ),
    h("div", "content", staleBanner, scroller, toasts),
  ];
}

/** @param {string} section */
export function markInMenu(section) {
  links.forEach((it, at) => describe(it, { "aria-current": MENU[at]?.name === section && "page" }));
}

/** @param {Status} status */
export function showStatus({ name, role }) {
  const isReadOnly = role !== "operator";
  const subtitle = h("small", "muted", name === "Wayhold" ? "Console" : name);
  redraw(brand, h("b", {}, "Wayhold"), subtitle, isReadOnly && badge("warn", "Read only"));
  const why = "You have logged in with the read-only token, so there are no buttons that change anything.";
  const advice = " For those, open the link that Wayhold printed when it started.";
  redraw(roleNews, isReadOnly && notice("plain", why + advice));
}

/** Each crash is news until it is dismissed in this browser. @param {Crash[]} crashes Newest first. */
export function showCrashes(crashes) {
  const dismissed = localStorage.getItem(storageName("dismissed crashes"))?.split(" ") ?? [];
  const news = crashes.filter((crash) => !dismissed.includes(crash.run));
  const [newest] = news;
  if (!newest) return redraw(crashNews);
  function dismiss() {
    localStorage.setItem(storageName("dismissed crashes"), crashes.map((crash) => crash.run).join(" "));
    showCrashes(crashes);
  }
  const text = [
    h("b", {}, `The server ${newest.name} went silent on ${dateAndTime(newest.last_heartbeat)}. `),
    "It crashed, hung or lost the storage. Its players are as of their last saves.",
    news.length > 1 && ` The Servers page lists ${news.length - 1} more.`,
  ];
  return redraw(crashNews, notice("bad", text, button("Dismiss", dismiss)));
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (document.documentElement.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

export function applyTheme() {
  describe(document.documentElement, { "data-theme": localStorage.getItem("theme") });
}
