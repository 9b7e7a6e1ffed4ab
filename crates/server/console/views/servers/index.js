// The servers that share this storage, and the health of this one.

import { h, redraw } from "../../lib/dom.js";
import { counted, dateAndTime, isSameName } from "../../lib/format.js";
import { badge, button, card, empty, heading, liveBadge, notice, someOf, table, timeAgo } from "../../ui/parts.js";
import { drain, setDrained } from "./drain.js";
import { tiles } from "./health.js";

const READINGS_KEPT = 120;

/** @param {Page} page */
export async function serversView(page) {
  const health = h("div", "stack");
  const list = h("section", "card flush");
  const past = h("div");
  /** @type {Counters[]} */
  const readings = [];
  /** @type {Server[]} */
  let servers = [];
  /** @type {Crash[]} */
  let crashes = [];
  function draw() {
    redraw(list, serversTable(withCrashed(servers, crashes), page));
    redraw(past, crashes.length > 0 && crashesCard(crashes));
  }
  await Promise.all([
    page.follow("api/status", {}, (/** @type {Status} */ { counters, stock_server }) => {
      if (counters) readings.push(counters);
      if (readings.length > READINGS_KEPT) readings.shift();
      redraw(health, stock_server !== false && stockNotice(stock_server), counters && tiles(counters, readings));
    }),
    page.follow("api/servers", {}, (answer) => {
      servers = answer;
      draw();
    }),
    page.follow("api/crashes", {}, (answer) => {
      crashes = answer;
      draw();
    }),
  ]);
  const opens = (/** @type {string} */ href) => h("a", { href, target: "_blank" }, `/${href}`);
  const monitoring = h(
    "p",
    "muted",
    ["Prometheus reads ", h("code", {}, "/metrics"), " with the token in ", h("code", {}, ".wayhold/read-only.token")],
    [". A probe can ask ", opens("healthz"), " without one, and ", opens("openapi.json"), " describes the API."],
  );
  return [heading("Servers", "Those that share this storage"), health, list, past, card("Monitoring", monitoring)];
}

/** One row for each name. Storage forgets a dead server's run, but it keeps its row here. @param {Server[]} servers @param {Crash[]} crashes */
function withCrashed(servers, crashes) {
  const dead = crashes.map(({ name, last_heartbeat }) => ({
    name,
    last_heartbeat,
    alive: false,
    drained: false,
    players: 0,
    info: null,
  }));
  // In both lists the run that was heard last comes first.
  const all = [...servers, ...dead];
  return all.filter((server) => server === all.find((first) => isSameName(first.name, server.name)));
}

/** @param {Crash[]} crashes */
function crashesCard(crashes) {
  const line = (/** @type {Crash} */ crash) => [
    h("bdi", "strong", crash.name),
    `, last heard on ${dateAndTime(crash.last_heartbeat)}`,
  ];
  return card("Went silent in the last week", someOf(crashes.map(line)));
}

/** @param {boolean | null} isCertain */
function stockNotice(isCertain) {
  return notice(
    "warn",
    `A stock server ${isCertain ? "is" : "may be"} running on this folder. Change only players who are offline: it overwrites the others at its next save.`,
  );
}

/** @param {Server[]} servers @param {Page} page */
function serversTable(servers, page) {
  if (!servers.length) {
    return empty("servers", "No Wayhold server uses this storage", [
      "A server shows here while ",
      h("code", {}, "wayhold serve"),
      " runs, or a stock server with the plugin.",
    ]);
  }
  const takesPlayers = (/** @type {Server} */ server) => server.alive && !server.drained;
  const row = (/** @type {Server} */ server) => {
    const others = servers
      .filter((other) => takesPlayers(other) && other.name !== server.name)
      .map((other) => other.name);
    const actions = page.mayChange &&
      server.alive && [
        server.players > 0 &&
          others.length > 0 &&
          button("Move players…", () => drain(server.name, others), { key: server.name }),
        button(
          server.drained ? "Let players in…" : "Keep players out…",
          () => setDrained(server.name, !server.drained),
          { key: `drained-${server.name}` },
        ),
      ];
    const cells = [
      h(
        "span",
        "words",
        h("bdi", "strong", server.name),
        about(server).map((line) => h("small", "muted", line)),
      ),
      !server.alive
        ? badge("bad", "Silent")
        : server.drained
          ? liveBadge("warn", "Drained")
          : liveBadge("good", "Running"),
      server.alive && counted(server.players, "player"),
      h(
        "span",
        "muted",
        server.alive ? ["heard ", timeAgo(server.last_heartbeat)] : dateAndTime(server.last_heartbeat),
      ),
      h("span", "actions", actions),
    ];
    return { key: server.name, cells };
  };
  return table(["Server", "State", "Players", "Heartbeat", ""], servers.map(row));
}

/** What a server says about itself, in lines. @param {Server} server */
function about({ info }) {
  const kind = info?.stock && `a stock server${info.build ? ` on ${info.build}` : ""}, with the plugin`;
  const lines = [[kind, info?.address?.join(":"), info?.worlds?.join(", ")].filter(Boolean).join(" · ")];
  if (info?.abilities?.length) lines.push(`On: ${info.abilities.join(", ")}`);
  for (const [ability, reason] of Object.entries(info?.abilities_off ?? {})) lines.push(`Off: ${ability} (${reason})`);
  return lines;
}
