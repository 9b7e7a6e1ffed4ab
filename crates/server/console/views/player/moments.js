// A player's saves, kept up to date without reading all of them again at each new one.

import { playerPath } from "../../lib/api.js";

/**
 * @param {Page} page
 * @param {string} player
 * @param {number} limit Of a longer history, so many evenly spaced saves are read.
 * @param {(moments: Moment[], item: string) => void} show Gets them oldest first, with the item that they count.
 * @returns {(revision: number | null, item?: string) => Promise<void>} Tell it the player's present revision.
 */
export function followMoments(page, player, limit, show) {
  /** @type {Moment[]} */
  let moments = [];
  let shownItem = "";
  let wantedItem = "";
  const load = page.derive(async (isExpired) => {
    const item = wantedItem;
    const read = (/** @type {number | undefined} */ since) =>
      page.get(playerPath(player, "timeline"), { limit, item, since });
    const newest = isExpired || item !== shownItem ? undefined : moments.at(-1);
    /** @type {Moment[]} */
    const [overlap, ...added] = newest ? await read(newest.revision) : [];
    // If the newest that is known has been thinned out, or an import lies before it, the pieces do not fit.
    moments = newest && overlap?.revision === newest.revision ? [...moments, ...added] : await read(undefined);
    shownItem = item;
    show(moments, item);
  });
  return (revision, item = "") => {
    wantedItem = item;
    return load(`${revision} ${item}`);
  };
}
