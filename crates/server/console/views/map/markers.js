// Turns what is in a world into markers.

import { contentsInBrief } from "../../ui/chests.js";
import { coordinates, dateAndTime, isPoint, isSameName, nameOf } from "../../lib/format.js";

/** @import {Trip} from "../player/teleport.js" */

/**
 * @typedef {object} Marker
 * @property {string} key
 * @property {"chosen" | "warp" | "spawn" | "home" | "chest" | "online" | "offline" | "step"} kind
 * @property {Point} position
 * @property {string} label What stands beside it on the map.
 * @property {string} words What it is, to follow "send them to".
 * @property {Trip} [trip] What leads there, if anything does.
 * @property {Entry} [player] Who it is.
 * @property {Chest} [chest]
 */

/** One world of one server. @typedef {{server: string | null, world: World}} Area */

/**
 * @typedef {object} Scene
 * @property {Area} area
 * @property {string | null} ownServer Whose places those are that name no server.
 * @property {NamedPlace[]} warps
 * @property {Occupants} occupants
 * @property {Profile | null} chosen
 * @property {NamedPlace[]} homes The chosen player's.
 * @property {Moment[]} steps The chosen player's.
 */

/** A player further out than this is broken, and would shrink everybody else to one dot. */
const FURTHEST = 3e7;
const MAX_STEPS = 200;

/** @param {Position | null} position @returns {position is Point} */
const isOnMap = (position) => isPoint(position) && Math.max(Math.abs(position.x), Math.abs(position.z)) < FURTHEST;

/** @param {Place} place @param {string | null} server Whose place it is, if that is known. @param {Area} area */
export function isIn(place, server, area) {
  const isInWorld = place.world === null ? area.world.default : isSameName(place.world, area.world.name);
  return isInWorld && (server === null || isSameName(server, area.server));
}

/** The stretches of the trail that lie in the area, without standing still. @param {Scene} scene */
export function stretchesOf({ steps, area, ownServer }) {
  /** @type {(Point & {moment: Moment})[][]} */
  const stretches = [[]];
  const where = (/** @type {Moment | undefined} */ step) =>
    step && [step.place_server, step.world, coordinates(step.position)].join();
  const moves = steps.filter((step, at) => where(step) !== where(steps[at - 1]));
  for (const step of moves.slice(-MAX_STEPS)) {
    if (isIn(step, step.place_server ?? ownServer, area) && isOnMap(step.position))
      stretches.at(-1)?.push({ ...step.position, moment: step });
    else stretches.push([]);
  }
  return stretches.filter((stretch) => stretch.length > 0);
}

/** @param {Scene} scene @returns {Marker[]} The most important first. */
export function markersOf(scene) {
  const { area, ownServer, warps, occupants, chosen, homes } = scene;
  const world = area.world.name;
  /** @type {Marker[]} */
  const markers = [];
  /** @param {Position | null} position @param {Omit<Marker, "position">} marker */
  function add(position, marker) {
    if (isOnMap(position)) markers.push({ ...marker, position });
  }
  const toPoint = (/** @type {Point} */ { x, y, z }) => ({ to: { point: [x, y, z] }, world });

  if (chosen && isIn(chosen, chosen.server ?? chosen.place_server ?? ownServer, area))
    add(chosen.position, { kind: "chosen", key: chosen.uuid, label: nameOf(chosen), words: nameOf(chosen) });
  for (const { name, position } of warps.filter((warp) => isIn(warp, warp.server, area)))
    add(position, {
      kind: "warp",
      key: `warp ${name}`,
      label: name,
      words: `the warp ${name}`,
      trip: { to: { warp: name } },
    });
  area.world.spawns.forEach((spawn, at, all) => {
    const trip = all.length > 1 ? toPoint(spawn) : { to: "spawn", world };
    add(spawn, { kind: "spawn", key: `spawn ${at}`, label: "Spawn", words: `the spawn of ${world}`, trip });
  });
  for (const { name, position, owner } of homes.filter((home) =>
    isIn(home, home.server ?? chosen?.place_server ?? ownServer, area),
  ))
    add(position, {
      kind: "home",
      key: `home ${owner} ${name}`,
      label: name,
      words: `their ${owner ?? "home"} ${name}`,
      trip: { to: { home: name } },
    });
  const byName = (/** @type {Entry[]} */ players) => players.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b)));
  for (const player of [...byName(occupants.online), ...byName(occupants.offline)]) {
    if (player.uuid === chosen?.uuid) continue;
    const name = nameOf(player);
    const trip = { to: { player: player.uuid } };
    add(player.position, {
      kind: player.server ? "online" : "offline",
      key: player.uuid,
      label: name,
      words: name,
      trip,
      player,
    });
  }
  for (const step of stretchesOf(scene).flat().reverse()) {
    const { revision, time } = step.moment;
    add(step, {
      kind: "step",
      key: `step ${revision}`,
      label: "",
      words: `where they were on ${dateAndTime(time)}`,
      trip: toPoint(step),
    });
  }
  return markers;
}

/** These change only when the game saves, and can be very many, so they are not made again with the others. @param {Chest[]} chests @returns {Marker[]} */
export function markersOfChests(chests) {
  return chests.map((chest) => {
    const { x, y, z } = chest.position;
    const position = { x: x + 0.5, y, z: z + 0.5 };
    /** @type {Trip} */
    const trip = { to: { point: [position.x, y + 1, position.z] }, world: chest.world, landing: "safe" };
    return {
      kind: "chest",
      key: `chest ${x} ${y} ${z}`,
      position,
      label: "",
      words: `the chest with ${contentsInBrief(chest)}`,
      trip,
      chest,
    };
  });
}
