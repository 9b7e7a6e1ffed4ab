// What the game has saved of the world that the map shows: its picture and its chests, kept up with the game's saves.

import { h, redraw } from "../../lib/dom.js";
import { isSameName, sentence } from "../../lib/format.js";
import { messageOf } from "../../ui/parts.js";
import { tileLayer } from "./tiles.js";

/** @import {Area} from "./markers.js" */

/** A browser has six connections to a server, and the rest of the page needs some. */
const TILES_AT_ONCE = 2;

/** A tile that takes longer is asked for again later, since its connection may have died. */
const TILE_TIMEOUT = 60_000;

/** @param {Page} page @param {(chests: Chest[]) => void} showChests */
export function savedWorld(page, showChests) {
  const tiles = tileLayer();
  /** Says what is missing from the picture, or is behind. */
  const note = h("p", { class: "terrain-note", role: "status" });
  const followTerrain = page.feed();
  /** @type {{world: string, terrain: Terrain} | null} */
  let saved = null;
  /** Why there is nothing to draw. */
  let absence = "";
  let tileProblem = "";
  let chestProblem = "";
  /** The world and the version whose chests are shown. */
  let chestsOf = "";
  const versionKey = () => (saved?.terrain.readable ? `${saved.world} ${saved.terrain.version}` : "");

  function drawNote() {
    const lines = [
      absence,
      tileProblem || (tiles.outdated().length > 0 && "Drawing the terrain…"),
      tiles.isElsewhere() && "The game has saved no terrain here.",
      tiles.isTooWide() && "Zoom in to see more terrain.",
      chestProblem || (chestsOf !== versionKey() && "Looking for chests…"),
    ];
    redraw(note, lines.filter(Boolean).join(" ") || null);
  }

  // Both cost the server as much as a sweep does, so the game's saves are followed only as closely as that allows.
  const loadTiles = page.repeat(
    async () => {
      /** @type {Set<string>} */
      const tried = new Set();
      async function keepLoading() {
        for (;;) {
          const square = tiles.outdated().find(({ key }) => !tried.has(key));
          if (!square) return;
          tried.add(square.key);
          await tiles.load(square, AbortSignal.any([page.signal, AbortSignal.timeout(TILE_TIMEOUT)]));
        }
      }
      await Promise.all(Array.from({ length: TILES_AT_ONCE }, keepLoading));
      tileProblem = "";
      drawNote();
    },
    (error) => {
      tileProblem = `The terrain is out of date. ${messageOf(error)}`;
      drawNote();
    },
  );
  const loadChests = page.repeat(
    async () => {
      const key = versionKey();
      if (!saved || !key || key === chestsOf) return;
      const { world } = saved;
      /** @type {ChestList} */
      const { chests, unchecked, complete } = await page.get("api/chests", { world });
      if (saved?.world !== world) return;
      chestsOf = key;
      chestProblem = complete ? "" : `There may be more chests: ${unchecked[0]}.`;
      showChests(chests);
      drawNote();
    },
    (error) => {
      chestProblem = `The chests are out of date. ${messageOf(error)}`;
      drawNote();
    },
  );

  /** @param {typeof saved} next @param {string} [why] */
  function take(next, why = "") {
    const isAnotherWorld = next?.world !== saved?.world || next?.terrain.readable !== saved?.terrain.readable;
    saved = next;
    absence = why && `No terrain. ${sentence(why)}.`;
    tiles.show(next);
    if (isAnotherWorld) {
      chestsOf = "";
      chestProblem = "";
      showChests([]);
      loadTiles();
      loadChests();
    }
    drawNote();
  }

  return {
    note,
    /** Around all that is saved. */
    bounds: () => saved?.terrain.bounds ?? null,
    /** For the map to draw beneath its markers. */
    layer: {
      element: tiles.element,
      /** @param {import("./surface.js").Camera} camera */
      draw(camera) {
        tiles.draw(camera);
        if (tiles.outdated().length > 0 && !tileProblem) loadTiles();
        drawNote();
      },
    },
    /** @param {Area} area */
    enter({ server, world: { name } }) {
      const isOwn = server === null || isSameName(server, page.status.server);
      const elsewhere = `only the console of ${server} can read its worlds`;
      return followTerrain(
        `api/worlds/${encodeURIComponent(name)}/terrain`,
        {},
        (/** @type {Terrain} */ terrain) =>
          isOwn ? take({ world: name, terrain }, terrain.reason ?? "") : take(null, elsewhere),
        (error) => take(null, isOwn ? messageOf(error) : elsewhere),
      );
    },
  };
}
