// The picture of a world's terrain, from the tiles that are in sight.

import { request } from "../../lib/api.js";
import { h } from "../../lib/dom.js";

/** @import {Camera} from "./surface.js" */

const TILE_PIXELS = 256;

/** At a level, one pixel is two to the power of that in blocks. */
const COARSEST_LEVEL = 4;

/** Of more tiles in sight, those nearest the centre are drawn. */
const MAX_IN_SIGHT = 80;

/** At 256 KiB each. Those that were loaded longest ago go first. */
const MAX_KEPT = 240;

/** @typedef {{key: string, level: number, x: number, z: number}} Square */
/** @typedef {Square & {picture: ImageBitmap, tag: string | null, version: string}} Tile */

export function tileLayer() {
  const canvas = h("canvas", { "aria-hidden": "true" });
  /** @type {Map<string, Tile>} */
  const tiles = new Map();
  /** @type {{world: string, terrain: Terrain} | null} */
  let shown = null;
  /** @type {Camera | null} */
  let camera = null;

  /** Those that are in sight and have something saved, nearest the centre first. @returns {Square[]} */
  function squaresInSight() {
    const bounds = shown?.terrain.bounds;
    if (!camera || !bounds) return [];
    const { x, z, scale, width, height } = camera;
    const level = Math.min(COARSEST_LEVEL, Math.max(0, Math.round(Math.log2(1 / scale))));
    const blocks = TILE_PIXELS * 2 ** level;
    /** @type {(centre: number, pixels: number, min: number, max: number) => number[]} */
    const along = (centre, pixels, min, max) => {
      const middle = Math.min(max, Math.max(min, centre));
      const reach = MAX_IN_SIGHT * blocks;
      const first = Math.floor(Math.max(min, centre - pixels / 2 / scale, middle - reach) / blocks);
      const last = Math.floor(Math.min(max, centre + pixels / 2 / scale, middle + reach) / blocks);
      return Array.from({ length: Math.max(0, last - first + 1) }, (_, at) => first + at);
    };
    const rows = along(z, height, bounds.min_z, bounds.max_z);
    const squares = along(x, width, bounds.min_x, bounds.max_x).flatMap((column) =>
      rows.map((row) => ({ key: `${level}/${column}/${row}`, level, x: column, z: row })),
    );
    const distance = (/** @type {Square} */ it) => Math.hypot((it.x + 0.5) * blocks - x, (it.z + 0.5) * blocks - z);
    return squares.sort((a, b) => distance(a) - distance(b));
  }

  function paint() {
    const context = canvas.getContext("2d");
    if (!camera || !context) return;
    const { left, top, width, height, scale } = camera;
    // Giving it a size also clears it.
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    context.imageSmoothingEnabled = scale < 1;
    const wanted = squaresInSight().slice(0, MAX_IN_SIGHT);
    const loaded = wanted.flatMap((square) => tiles.get(square.key) ?? []);
    // Until all of one level has come, the other levels fill the gaps.
    const standIns = loaded.length < wanted.length ? [...tiles.values()].sort((a, b) => b.level - a.level) : [];
    for (const { level, x, z, picture } of [...standIns, ...loaded]) {
      const blocks = TILE_PIXELS * 2 ** level;
      // Whole pixels leave no seams.
      const column = (/** @type {number} */ at) => Math.round(left(at * blocks) * devicePixelRatio);
      const row = (/** @type {number} */ at) => Math.round(top(at * blocks) * devicePixelRatio);
      context.drawImage(picture, column(x), row(z), column(x + 1) - column(x), row(z + 1) - row(z));
    }
  }

  /** Those in sight that are not loaded, or are from before the game's last save. */
  const outdated = () =>
    squaresInSight()
      .slice(0, MAX_IN_SIGHT)
      .filter((square) => tiles.get(square.key)?.version !== shown?.terrain.version);

  /** @param {Square} square @param {AbortSignal} signal */
  async function load(square, signal) {
    if (!shown) return;
    const { world, terrain } = shown;
    // The browser asks with the tag that it has, so a tile that is as before costs the server no drawing.
    const response = await request("GET", `api/worlds/${encodeURIComponent(world)}/tiles/${square.key}`, { signal });
    const tag = response.headers.get("etag");
    const png = await response.blob();
    const known = tiles.get(square.key);
    const picture = tag && known?.tag === tag ? known.picture : await createImageBitmap(png);
    if (shown?.world !== world) return;
    tiles.delete(square.key);
    tiles.set(square.key, { ...square, picture, tag, version: terrain.version });
    const [oldest = ""] = tiles.keys();
    if (tiles.size > MAX_KEPT) tiles.delete(oldest);
    paint();
  }

  return {
    element: canvas,
    outdated,
    load,
    /** Whether all that is saved lies out of sight. */
    isElsewhere: () => Boolean(camera && shown?.terrain.bounds) && squaresInSight().length === 0,
    /** Whether there is terrain in sight that is left out. */
    isTooWide: () => squaresInSight().length > MAX_IN_SIGHT,
    /** @param {Camera} next */
    draw(next) {
      camera = next;
      paint();
    },
    /** @param {typeof shown} next */
    show(next) {
      if (next?.world !== shown?.world || !next?.terrain.readable) tiles.clear();
      shown = next;
      paint();
    },
  };
}
