// The servers that share this storage, and the health of this one.

import { h, redraw, svg } from "../lib/dom.js";
import { counted, dateAndTime, isSameName, milliseconds, nameOf, number } from "../lib/format.js";
import { propose } from "../ui/change.js";
import {
  badge,
  button,
  card,
  empty,
  field,
  heading,
  liveBadge,
  notice,
  select,
  someOf,
  table,
  timeAgo,
} from "../ui/parts.js";
import { toast } from "../ui/toasts.js";

const READINGS_KEPT = 120;
const TICK_SECONDS = 1 / 30;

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

/** @param {Counters} now @param {Counters[]} readings */
function tiles(now, readings) {
  const between = (/** @type {(before: Counters, after: Counters) => number} */ measure) =>
    readings.slice(1).map((after, at) => measure(/** @type {Counters} */ (readings[at]), after));
  const mean = (/** @type {"ticks" | "saves"} */ key) =>
    between(
      (before, after) => (after[key].seconds - before[key].seconds) / (after[key].count - before[key].count || 1),
    );
  const trips = (/** @type {Counters} */ it) => Object.values(it.teleports).reduce((sum, count) => sum + count);
  const isSlow = (now.ticks.p99_seconds ?? 0) > TICK_SECONDS;
  const troubles = now.save_failures + now.leases_lost;
  return [
    troubles > 0 &&
      notice(
        "bad",
        `Since the start, ${counted(now.save_failures, "save")} failed at first and ${counted(now.leases_lost, "lease")} ran out. Check the storage, and the server's log.`,
      ),
    h(
      "div",
      "tiles",
      tile(
        "Players here",
        number(now.players),
        `in ${counted(now.worlds, "world")}`,
        readings.map((it) => it.players),
      ),
      tile(
        "Tick time",
        milliseconds(now.ticks.p99_seconds),
        isSlow ? badge("warn", "99% bound, over one tick") : "or less, for 99% of ticks",
        mean("ticks"),
      ),
      tile(
        "Save time",
        milliseconds(now.saves.p99_seconds),
        `or less, for 99% of ${number(now.saves.count)}`,
        mean("saves"),
      ),
      tile(
        "Teleports",
        number(trips(now)),
        `${number(now.teleports.failed)} failed, ${number(now.teleports.unconfirmed)} unconfirmed`,
        between((before, after) => trips(after) - trips(before)),
      ),
    ),
  ];
}

/** @param {string} label @param {string} value @param {Child} about @param {number[]} trend */
function tile(label, value, about, trend) {
  const most = Math.max(...trend) || 1;
  const points = trend
    .map((it, at) => `${(at / Math.max(1, trend.length - 1)) * 100},${22 - (it / most) * 20}`)
    .join(" ");
  const sparkline = svg(
    "svg",
    { class: "sparkline", viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("polyline", { points }),
  );
  return h("section", "card tile", h("h2", "label", label), h("b", {}, value), h("small", "muted", about), sparkline);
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

/** @param {string} server @param {boolean} drained */
function setDrained(server, drained) {
  const effect = drained
    ? "Nobody can join it until you let them, or it restarts. Its players stay."
    : "Players can join it again.";
  propose({
    title: drained ? `Keep players out of ${server}` : `Let players into ${server}`,
    verb: drained ? "Keep them out" : "Let them in",
    request: () => ({ method: "PUT", path: "api/drain", body: { server, drained } }),
    preview: () => h("p", {}, effect),
    done: () => toast("good", [h("b", {}, server), `: ${effect}`]),
  });
}

/** @param {string} from @param {string[]} others */
function drain(from, others) {
  propose({
    title: `Move every player from ${from}`,
    verb: "Move",
    fields: field("To", select("to", others), "Nobody can join it afterwards, until you let them or it restarts."),
    request: ({ to }) => ({ path: "api/drain", body: { from, to } }),
    preview(/** @type {ChangeReport[]} */ reports, { to }) {
      const left = reports.filter((report) => !hasMoved(report));
      const moved = reports.filter(hasMoved);
      return [
        h(
          "p",
          {},
          `${counted(moved.length, "player")} would go from ${from} to ${to}, each to their last place there.`,
        ),
        someOf(moved.map(nameOf)),
        left.length > 0 &&
          notice("warn", ["These would stay:", someOf(left.map((it) => `${nameOf(it)}: ${it.message}`))]),
        h("p", "muted", "Once it has begun, it cannot be stopped."),
      ];
    },
    done(reports, { to }) {
      const left = reports.filter((report) => !hasMoved(report));
      const why = left[0] ? `, and ${left.length} not: ${left[0].message}` : "";
      toast(left.length ? "warn" : "good", `${counted(reports.length - left.length, "player")} moved to ${to}${why}.`);
    },
  });
}

/** @param {ChangeReport} report */
const hasMoved = (report) => report.status === "changed";
