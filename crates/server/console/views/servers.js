// The servers that share this storage, and the health of this one.

import { poll } from "../lib/api.js";
import { fill, h, redrawing, svg } from "../lib/dom.js";
import { counted, milliseconds, number } from "../lib/format.js";
import { propose } from "../ui/change.js";
import { badge, button, card, empty, field, heading, notice, select, table, timeAgo, toast } from "../ui/parts.js";
import { someOf } from "./problems.js";

const REFRESH = 2000;
const READINGS_KEPT = 60;
const TICK_SECONDS = 1 / 30;

/** @param {Page} page */
export async function serversView(page) {
  const [health, list] = [h("div", "stack"), h("section", "card flush")];
  /** @type {Counters[]} */
  const readings = [];
  const drawList = redrawing(list, (/** @type {Server[]} */ servers) => serversTable(servers, page));
  async function refresh() {
    /** @type {[Status, Server[]]} */
    const [{ counters, stock_server }, servers] = await Promise.all([page.get("api/status"), page.get("api/servers")]);
    if (counters) readings.splice(0, readings.push(counters) - READINGS_KEPT);
    fill(health, stock_server !== false && stockNotice(stock_server), counters && tiles(counters, readings));
    drawList(servers);
  }
  await refresh();
  poll(page.signal, REFRESH, refresh);
  const opens = (/** @type {string} */ href) => h("a", { href, target: "_blank" }, `/${href}`);
  const monitoring = h(
    "p",
    "muted",
    "Prometheus reads ",
    opens("metrics"),
    " with the token in ",
    h("code", {}, ".wayhold/read-only.token"),
    ". A probe can ask ",
    opens("healthz"),
    " without one, and ",
    opens("openapi.json"),
    " describes the API.",
  );
  return [heading("Servers", "Those that share this storage"), health, list, card("Monitoring", monitoring)];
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
    return [
      h(
        "span",
        "words",
        h("bdi", "strong", server.name),
        about(server).map((line) => h("small", "muted", line)),
      ),
      !server.alive ? badge("bad", "Silent") : server.drained ? badge("warn", "Drained") : badge("good", "Running"),
      counted(server.players, "player"),
      h("span", "muted", "heard ", timeAgo(server.last_heartbeat)),
      h("span", "actions", actions),
    ];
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
    question: "Go ahead?",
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
    question: "Is everybody offline?",
    fields: field("To", select("to", others), "Nobody can join it afterwards, until you let them or it restarts."),
    request: ({ to }) => ({ path: "api/drain", body: { from, to } }),
    preview: (/** @type {ChangeReport[]} */ reports) =>
      someOf(reports.map((report) => `${report.name ?? "Unnamed"}: ${report.message}`)),
    done(reports) {
      const left = reports.filter((report) => report.status !== "changed");
      const why = left[0] ? `, and ${left.length} not: ${left[0].message}` : "";
      toast(left.length ? "warn" : "good", `${counted(reports.length - left.length, "player")} moved${why}.`);
    },
  });
}
