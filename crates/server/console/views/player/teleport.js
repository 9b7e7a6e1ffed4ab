// Sending a player somewhere. A place is always one of one server: another's world of the same name is another place.

import { call, isRefusal, latestOnly, withQuery } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { isPoint, isSameName, nameOf } from "../../lib/format.js";
import { read } from "../../lib/live.js";
import { field, input } from "../../ui/parts.js";
import { changePlayer } from "./change.js";

const MAX_SUGGESTED = 20;

/** By the API's word for each. */
const LANDINGS = { "": "Refuse", safe: "Take the nearest safe spot", exact: "Put them there all the same" };

/** @typedef {{to: unknown, world?: string, server?: string | null, landing?: "safe" | "exact"}} Trip A request's body. */
/** @typedef {{name: string | null, worlds: World[], warps: NamedPlace[]}} ServerPlaces */

/** The server that a player's place is on. One that names none is this folder's. @param {Who} player @param {Status} status */
export const serverOf = (player, status) => player.server ?? player.place_server ?? status.server;

/**
 * What a teleport must say to reach a place on `server`.
 * @param {string | null} server
 * @param {Who} player
 * @param {Status} status
 */
export function onServer(server, player, status) {
  // Somebody who is online may change server between the preview and the click.
  const mayMove = Boolean(player.server && player.place_server);
  return mayMove || !isSameName(server, serverOf(player, status)) ? { server } : {};
}

/** @param {number} x @param {number} z @returns {Trip} */
export const toGround = (x, z) => ({ to: { ground: [x, z] }, landing: "safe" });

/** @param {Who} player @param {string} where In words. @param {Trip} body */
export function send(player, where, body) {
  const title = `Send ${nameOf(player)} to ${where}`;
  changePlayer(player, { title, verb: "Teleport", route: "teleport", request: () => ({ body }) });
}

/** Of the player's own server first, and then of each other that runs. @param {string | null} own @param {AbortSignal} signal */
async function placesOfServers(own, signal) {
  /** @type {Server[]} */
  const servers = await read("api/servers", signal);
  const others = servers.filter((server) => server.alive && !isSameName(server.name, own)).map((server) => server.name);
  /** @param {string | null} name @returns {Promise<ServerPlaces>} */
  async function placesOf(name) {
    /** @type {[World[], NamedPlace[]]} */
    const [worlds, warps] = await Promise.all([
      read(withQuery("api/worlds", { server: name }), signal),
      // Warps that cannot be read must not keep a player from being rescued. Problems says what is wrong with them.
      read(withQuery("api/warps", { server: name }), signal).catch((error) =>
        isRefusal(error) ? [] : Promise.reject(error),
      ),
    ]);
    const here = worlds.filter((world) => world.here).toSorted((a, b) => Number(b.default) - Number(a.default));
    return { name, worlds: here, warps };
  }
  return Promise.all([own, ...new Set(others)].map(placesOf));
}

/** @param {string} label @param {object} value @param {boolean} [selected] */
const option = (label, value, selected) => h("option", { value: JSON.stringify(value), selected }, label);

/** @param {Profile} player @param {ServerPlaces[]} servers @param {Status} status */
function namedPlaces(player, servers, status) {
  const isRunning = (/** @type {string | null} */ name) => servers.some((server) => isSameName(server.name, name));
  const group = (/** @type {ServerPlaces} */ { name, worlds, warps }) => {
    const there = onServer(name, player, status);
    const suffix = servers.length > 1 && name ? ` on ${name}` : "";
    const own = warps.filter((warp) => !warp.server || isSameName(warp.server, name));
    return [
      worlds.map((world) =>
        option(`The spawn of ${world.name}${suffix}`, { to: "spawn", world: world.name, ...there }),
      ),
      own.map((warp) => option(`The warp ${warp.name}${suffix}`, { to: { warp: warp.name }, ...there })),
    ];
  };
  const stranded = servers[0]?.warps.filter((warp) => warp.server && !isRunning(warp.server)) ?? [];
  return [
    servers.map(group),
    stranded.map((warp) =>
      option(`The warp ${warp.name} on ${warp.server} (not running)`, { to: { warp: warp.name } }),
    ),
    option("Their home or bed", { to: { home: null } }),
    option("Where they were before their last teleport", { to: { back: 1 } }),
    option("Where they last died", { to: "death" }),
  ];
}

/** @param {Profile} player @param {ServerPlaces[]} servers @param {Status} status */
function pointFields(player, servers, status) {
  const start = isPoint(player.position) ? player.position : { x: 0, y: 80, z: 0 };
  const axis = (/** @type {"x" | "y" | "z"} */ name) => {
    const number = { type: "number", step: "any", value: Math.round(start[name] * 10) / 10 };
    return field(
      name.toUpperCase(),
      input(name, name === "y" ? { ...number, placeholder: "Ground" } : { ...number, required: true }),
    );
  };
  const worlds = servers.flatMap((server, at) =>
    server.worlds.map(({ name }) =>
      option(
        servers.length > 1 && server.name ? `${name} on ${server.name}` : name,
        { world: name, ...onServer(server.name, player, status) },
        at === 0 && isSameName(name, player.world),
      ),
    ),
  );
  const world = field("World", h("select", { name: "world" }, worlds));
  const landings = Object.entries(LANDINGS).map(([value, label]) => h("option", { value }, label));
  const landing = field(
    "If that is in rock or lava",
    h("select", { name: "landing" }, landings),
    "With no Y, they land on safe ground.",
  );
  return h("fieldset", { class: "point", disabled: true }, world, axis("x"), axis("y"), axis("z"), landing);
}

/** A name, with suggestions from among all players. @param {AbortSignal} signal */
function playerField(signal) {
  const names = h("datalist", { id: "names" });
  const suggest = latestOnly(
    signal,
    async (signal) => {
      const query = { search: box.value.trim(), order: "online_first", limit: MAX_SUGGESTED };
      /** @type {PlayersPage} */
      const { players } = await call("GET", "api/players", { query, signal });
      fill(
        names,
        players.map((it) => h("option", { value: it.name ?? it.uuid })),
      );
    },
    // The name can be typed all the same, and the preview tells of any outage.
    () => fill(names),
  );
  const box = input("other", { required: true, list: "names", oninput: suggest, onfocus: suggest });
  return h("fieldset", { class: "optional", disabled: true }, field("Their name or UUID", box), names);
}

/** @param {Profile} player @param {Status} status */
export function teleport(player, status) {
  changePlayer(player, {
    title: `Teleport ${nameOf(player)}`,
    verb: "Teleport",
    async fields(signal) {
      const servers = await placesOfServers(serverOf(player, status), signal);
      const point = pointFields(player, servers, status);
      const other = playerField(signal);
      function oninput() {
        point.disabled = target.value !== "point";
        other.disabled = target.value !== "player";
      }
      const target = h(
        "select",
        { name: "target", oninput },
        namedPlaces(player, servers, status),
        h("option", { value: "player" }, "Another player…"),
        h("option", { value: "point" }, "Coordinates…"),
      );
      return [field("To", target), other, point];
    },
    route: "teleport",
    request({ target, other = "", world = "{}", x, y, z, landing }) {
      if (target === "player") return { body: { to: { player: other.trim() } } };
      if (target !== "point") return { body: target };
      const spot = y
        ? { to: { point: [x, y, z].map(Number) }, landing: landing || null }
        : toGround(Number(x), Number(z));
      return { body: { ...spot, ...JSON.parse(world) } };
    },
  });
}
