// The live map of one world of one server: choose a player, then click anywhere to send them there.

import { link, remember } from "../../lib/address.js";
import { orElse, playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { coordinates, isSameName, nameOf } from "../../lib/format.js";
import { ignoreRestOfClick } from "../../ui/clicks.js";
import { button, heading, messageOf, notice } from "../../ui/parts.js";
import { toast } from "../../ui/toasts.js";
import { followMoments } from "../player/moments.js";
import { onServer, send, serverOf, toGround } from "../player/teleport.js";
import { isIn, markersOf, markersOfChests, stretchesOf } from "./markers.js";
import { chestCard, chooserCard, chosenCard, destinationsPanel } from "./panels.js";
import { surface } from "./surface.js";
import { savedWorld } from "./terrain.js";
import { areaPickers, legend, tally } from "./toolbar.js";

/** @import {Marker, Scene} from "./markers.js" */

const MAX_MOMENTS = 1000;

/** @type {Occupants} */
const NOBODY = { online: [], online_count: 0, offline: [], more_offline: false, other_servers: [] };

/** @param {Page} page */
export async function mapView(page) {
  const asked = page.query.get("player");
  /** @type {Profile | null} */
  const first = asked ? await page.get(playerPath(asked)).catch(orElse(null)) : null;
  /** @type {Scene} */
  const scene = {
    area: { server: null, world: unknownWorld("") },
    ownServer: page.status.server,
    warps: [],
    occupants: NOBODY,
    chosen: first,
    homes: [],
    steps: [],
  };
  /** @type {Server[]} */
  let servers = [];
  /** @type {World[]} */
  let worlds = [];
  /** Why the warps cannot be read. @type {unknown} */
  let warpsProblem = null;
  /** @type {Marker[]} */
  let chests = [];
  /** A link can lead to a chest, which it names by its cell. */
  let linked = page.query.get("chest")?.split(",").map(Number);
  /** The key of the chest whose contents are shown. */
  let openChest = linked ? `chest ${linked.join(" ")}` : null;
  /** While an area is entered, parts of the scene are still of the one before, and nothing is drawn. */
  let entering = /** @type {object | null} */ ({});

  const toolbar = h("div", "toolbar");
  const problems = h("div");
  const who = h("div", "stack traveller");
  const opened = h("div", "stack opened-chest");
  const saved = savedWorld(page, (all) => {
    chests = markersOfChests(all);
    draw();
  });
  const map = surface(page.signal, { act, actOnGround, hintOf, backdrop: saved.layer, bounds: saved.bounds });
  const destinations = destinationsPanel(act);
  const followWorlds = page.feed();
  const followWarps = page.feed();
  const followOccupants = page.feed();

  /** The chosen player, if a click sends them somewhere. */
  const traveller = () => (page.mayChange ? scene.chosen : null);

  /** @param {Marker} marker */
  function hintOf(marker) {
    const player = traveller();
    const sends = player && marker.trip && !marker.chest;
    return `${sends ? `Send ${nameOf(player)} to ` : ""}${marker.words} (${coordinates(marker.position)})`;
  }

  /** @param {Marker} marker */
  function act(marker) {
    if (marker.chest) {
      openChest = marker.key;
      draw();
      map.reveal(marker.position);
      opened.querySelector("h2")?.focus();
      ignoreRestOfClick();
    } else if (traveller()) {
      sendTo(marker);
    } else if (marker.player) {
      choose(marker.player);
    } else if (page.mayChange) {
      toast("plain", "Choose a player first, then click where to send them.");
    }
  }

  /** @param {number} x @param {number} z */
  function actOnGround(x, z) {
    const column = [Math.floor(x), Math.floor(z)];
    const trip = { ...toGround(Math.floor(x) + 0.5, Math.floor(z) + 0.5), world: scene.area.world.name };
    sendTo({ words: `safe ground at ${column.join(", ")}`, trip });
  }

  /** @param {Pick<Marker, "words" | "trip">} destination */
  function sendTo({ words, trip }) {
    const player = traveller();
    if (!player || !trip) return;
    const { server } = scene.area;
    const isElsewhere = server && !isSameName(server, serverOf(player, page.status));
    send(player, isElsewhere ? `${words} on ${server}` : words, { ...trip, ...onServer(server, player, page.status) });
  }

  /** @param {Entry | null} player */
  function choose(player) {
    location.hash = link(
      ["map"],
      player ? { player: player.uuid } : { server: scene.area.server, world: scene.area.world.name },
    );
  }

  /** @param {string | null} server @param {string | null} name Of the world. The default is the server's default one. */
  async function enter(server, name) {
    const own = {};
    entering = own;
    worlds = [];
    await followWorlds("api/worlds", { server }, (answer) => {
      worlds = answer;
      if (!entering) scene.area.world = worldNamed(scene.area.world.name);
      draw();
    });
    if (entering !== own) return;
    const world = worldNamed(name);
    Object.assign(scene, { area: { server, world }, warps: [], occupants: NOBODY });
    await Promise.all([
      saved.enter(scene.area),
      followWarps(
        "api/warps",
        { server },
        (warps) => takeWarps(warps, null),
        (error) => takeWarps([], error),
      ),
      followOccupants(`api/worlds/${encodeURIComponent(world.name)}/players`, { server }, (occupants) => {
        scene.occupants = occupants;
        draw();
      }),
    ]);
    if (entering !== own || page.signal.aborted) return;
    entering = null;
    remember({ server, world: world.name, chest: null });
    draw();
    const [x = NaN, , z = NaN] = linked ?? [];
    map.lookAt(`${server}/${world.name}`.toLowerCase(), Number.isFinite(x + z) ? { x, z } : null);
    linked = undefined;
  }

  /** @param {NamedPlace[]} warps @param {unknown} problem */
  function takeWarps(warps, problem) {
    scene.warps = warps;
    warpsProblem = problem;
    draw();
  }

  /** @param {string | null} name */
  function worldNamed(name) {
    const found = name
      ? worlds.find((it) => isSameName(it.name, name))
      : (worlds.find((it) => it.default) ?? worlds[0]);
    return found ?? unknownWorld(name ?? "default");
  }

  function draw() {
    if (entering) return;
    scene.ownServer = page.status.server;
    // The chest that is open gets a label, and goes first so that no other takes its spot.
    const open = chests.filter((it) => it.key === openChest).map((it) => ({ ...it, label: "This chest" }));
    const markers = [...open, ...markersOf(scene), ...chests.filter((it) => it.key !== openChest)];
    const { chosen } = scene;
    redraw(
      toolbar,
      areaPickers(scene, servers, worlds, enter),
      h("span", "muted tally", tally(scene.occupants, markers)),
    );
    drawOpenChest();
    redraw(problems, warpsProblem !== null && notice("warn", ["The warps cannot be shown. ", messageOf(warpsProblem)]));
    map.show(markers, stretchesOf(scene));
    destinations.show([...markers.filter((it) => !it.chest), ...chests]);
    if (chosen)
      redraw(
        who,
        chosenCard(
          chosen,
          page,
          () => map.fit(["chosen", "step"]),
          () => choose(null),
        ),
      );
  }

  function drawOpenChest() {
    const marker = chests.find((it) => it.key === openChest);
    const player = traveller();
    function close() {
      openChest = null;
      draw();
      map.focus();
    }
    const sending = marker && player && button(`Send ${nameOf(player)} there`, () => sendTo(marker), { icon: "pin" });
    redraw(opened, marker && chestCard(marker, sending, close));
  }

  /** Follows the chosen player, also into another world. @param {Profile} player */
  function followChosen({ uuid }) {
    const loadTrail = followMoments(page, uuid, MAX_MOMENTS, (steps) => {
      scene.steps = steps;
      draw();
    });
    const loadHomes = page.derive(async () => {
      scene.homes = await page.get(playerPath(uuid, "homes")).catch(orElse([]));
      draw();
    });
    function show(/** @type {Profile} */ now) {
      const before = /** @type {Profile} */ (scene.chosen);
      const [from, to] = [serverOf(before, page.status), serverOf(now, page.status)];
      scene.chosen = now;
      const hasMovedOn = !isSameName(before.world, now.world) || !isSameName(from, to);
      if (hasMovedOn && isIn(before, from, scene.area)) enter(to ?? scene.area.server, now.world);
      draw();
      return Promise.all([loadTrail(now.revision), loadHomes(now.revision)]);
    }
    return Promise.all([
      show(/** @type {Profile} */ (scene.chosen)),
      page.follow(playerPath(uuid), {}, show, page.reload),
    ]);
  }

  await page.follow("api/servers", {}, (answer) => {
    servers = answer;
    draw();
  });
  if (first) await followChosen(first);
  else who.append(await chooserCard(page, choose));
  const usualServer = (first && serverOf(first, page.status)) ?? page.status.server ?? servers[0]?.name ?? null;
  await enter(page.query.get("server") ?? usualServer, page.query.get("world") ?? first?.world ?? null);

  const about = !page.mayChange
    ? "Choose a player to see their trail"
    : first
      ? "Click a marker to send them there, or anywhere else for safe ground"
      : "Choose a player, then click where to send them";
  return [
    heading("Map", about),
    Boolean(asked) && !first && notice("warn", "The player who was chosen is removed or damaged."),
    problems,
    h(
      "div",
      "columns atlas",
      h("section", "card flush", toolbar, map.element, saved.note, legend()),
      h("div", "stack", who, opened, traveller() && destinations.element),
    ),
  ];
}

/** One that its server does not list, though somebody may be in it. @param {string} name @returns {World} */
const unknownWorld = (name) => ({ name, default: false, here: false, spawns: [] });
