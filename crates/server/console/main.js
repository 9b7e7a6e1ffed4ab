// Logs in and out, and shows the view that the address names.

import { applyTheme, frame, main, markInMenu, scroller, showCrashes, showStatus } from "./frame.js";
import { currentAddress, lastVisit, link, rememberForReturn } from "./lib/address.js";
import { call, codeOf, isRefusal, withQuery } from "./lib/api.js";
import { fill, redraw } from "./lib/dom.js";
import { ago } from "./lib/format.js";
import { derive, feed, read, refreshAll, repeat } from "./lib/live.js";
import { forgetSession, sessionKey } from "./lib/session.js";
import { closeDialog } from "./ui/change.js";
import { followItems } from "./ui/items.js";
import { empty, failure } from "./ui/parts.js";
import { toast, toasts } from "./ui/toasts.js";
import { findView } from "./views/find.js";
import { logIn, loginView } from "./views/login.js";
import { mapView } from "./views/map/index.js";
import { playerView } from "./views/player/index.js";
import { playersView } from "./views/players.js";
import { problemsView } from "./views/problems.js";
import { serversView } from "./views/servers/index.js";

/** @type {Record<string, (page: Page) => Promise<Child>>} */
const VIEWS = {
  players: (page) => (page.path.length ? playerView(page) : playersView(page)),
  map: mapView,
  find: findView,
  problems: problemsView,
  servers: serversView,
};

const app = /** @type {HTMLElement} */ (document.getElementById("app"));

/** Each ends what belongs to it: the frame's subscriptions, and a view's. */
let login = new AbortController();
let visit = new AbortController();
/** `null` while the login page is shown. @type {Status | null} */
let status = null;
/** Whether the view could not be loaded for a reason that may pass. */
let hasFailed = false;

/** Logs in with the address's token if it has one, and shows the console or else the login page. @returns {Promise<void>} */
async function start() {
  const { path, query } = currentAddress();
  let refusal = null;
  if (path[0] === "login") {
    history.replaceState(null, "", link(["players"]));
    refusal = await logIn(query.get("token") ?? "");
  }
  if (!sessionKey()) return showLogin(refusal);

  login.abort();
  status = null;
  login = new AbortController();
  const { signal } = login;
  const fault = await feed(signal)("api/status", {}, takeStatus);
  // An old link and a login that has ended go together, and the link is what they have just tried.
  if (refusal && !sessionKey()) return showLogin(refusal);
  if (signal.aborted) return;
  if (fault) {
    fill(app, failure(fault, start));
    return;
  }
  feed(signal)("api/crashes", {}, showCrashes);
  followItems(signal);
  fill(toasts);
  fill(app, frame(logOut));
  if (refusal) toast("warn", `${refusal} You are still logged in from before.`);
  return show();
}

/** @param {Status} next */
function takeStatus(next) {
  // Whether a player is called offline depends on this, in every view.
  if (status && status.stock_server !== next.stock_server) refreshAll();
  // Another tab may have logged in with the other token.
  const hasNewRole = status !== null && status.role !== next.role;
  status = next;
  showStatus(next);
  if (hasNewRole) show();
}

/** @param {string | null} [reason] */
function showLogin(reason) {
  forgetSession();
  closeDialog();
  login.abort();
  visit.abort();
  status = null;
  fill(main);
  fill(app, loginView(start, reason));
  document.title = "Log in · Wayhold";
}

async function logOut() {
  const TIMEOUT = 3000;
  const problem = await call("POST", "logout", { signal: AbortSignal.timeout(TIMEOUT) }).then(
    () => null,
    () => "This browser has forgotten its login, but Wayhold did not confirm that it has ended it.",
  );
  showLogin(problem);
}

/** @param {string[]} path @param {URLSearchParams} query @param {Status} first @param {AbortSignal} signal @returns {Page} */
function pageOf(path, query, first, signal) {
  return {
    path,
    query,
    signal,
    get status() {
      return status ?? first;
    },
    mayChange: first.role === "operator",
    get: (path, query) => read(withQuery(path, query), signal),
    async follow(...subscription) {
      const fault = await feed(signal)(...subscription);
      signal.throwIfAborted();
      if (fault) throw fault;
    },
    feed: () => feed(signal),
    derive: (load) => derive(signal, load),
    repeat: (sweep, fail) => repeat(signal, sweep, fail),
    reload: () => show(),
    scrollToTop: () => scroller.scrollTo(0, 0),
  };
}

/** Keeps the old view until the new one is ready. @param {boolean} [isNavigation] @returns {Promise<void>} */
async function show(isNavigation = false) {
  const { path, query } = currentAddress();
  const [section = "players", ...rest] = path;
  if (section === "login") return start();
  if (!status) return;
  visit.abort();
  const own = new AbortController();
  visit = own;
  main.ariaBusy = "true";
  hasFailed = false;
  /** @type {Child} */
  let content;
  try {
    const view = Object.hasOwn(VIEWS, section) && VIEWS[section];
    const page = pageOf(rest, query, status, own.signal);
    content = view ? await view(page) : empty("search", "There is no such page", "Pick one from the menu.");
    if (own.signal.aborted) return;
  } catch (error) {
    if (own.signal.aborted || codeOf(error) === "unauthorized") return;
    own.abort();
    hasFailed = !isRefusal(error);
    content = failure(error, () => show());
  }
  markInMenu(section);
  // Going from one tab of a player to another keeps the focus on the tabs.
  const focusKey = main.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(main, content).ariaBusy = "false";
  document.title = [main.querySelector("h1")?.textContent, "Wayhold"].filter(Boolean).join(" · ");
  const { scroll = 0, focus = focusKey } = isNavigation ? lastVisit() : { scroll: scroller.scrollTop };
  const target = focus && main.querySelector(`[data-key="${CSS.escape(focus)}"]`);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  else if (!document.querySelector("dialog")) main.focus({ preventScroll: true });
  scroller.scrollTo(0, scroll);
}

/** Going back then finds the page as it was left. @param {MouseEvent} event */
function noteDeparture({ target }) {
  const anchor = target instanceof Element && target.closest("a");
  if (anchor) rememberForReturn({ scroll: scroller.scrollTop, focus: anchor.dataset.key });
}

/** @param {KeyboardEvent} event */
async function goToSearch(event) {
  const isTyping = document.querySelector("dialog, :is(input:not([type=radio]), select):focus");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
  event.preventDefault();
  if (!document.getElementById("search")) {
    history.pushState(null, "", link(["players"]));
    await show(true);
  }
  document.getElementById("search")?.focus();
}

addEventListener("hashchange", () => show(true));
addEventListener("click", noteDeparture, { capture: true });
addEventListener("keydown", goToSearch);
addEventListener("sessionended", () => showLogin("Your login has ended: Wayhold was restarted, or you logged out."));
addEventListener("storage", () => {
  // Another tab has logged in or out.
  if (!sessionKey() && status) showLogin("You have logged out in another tab.");
  else if (sessionKey() && !status) start();
});
addEventListener("freshness", (event) => {
  if (hasFailed && /** @type {CustomEvent<Freshness>} */ (event).detail.isLive) show();
});
setInterval(() => document.querySelectorAll("time").forEach((it) => redraw(it, ago(it.dateTime))), 10_000);
applyTheme();
start();
