// The lists beside the map and on it. They reach with the keyboard whatever a click on the map does.

import { h, redraw } from "../../lib/dom.js";
import { coordinates, nameOf, number, place, placeOn, sentence } from "../../lib/format.js";
import { contentsOf } from "../../ui/chests.js";
import { icon } from "../../ui/icons.js";
import { itemName, itemRows } from "../../ui/items.js";
import { avatar, button, card, notice, playerLink, presence, searchBox } from "../../ui/parts.js";

/** @import {Marker} from "./markers.js" */

const MAX_CANDIDATES = 8;
const MAX_LISTED = 50;

/** Rows of buttons. @param {Marker[]} markers @param {(marker: Marker) => void} act @param {string} advice If there are too many. */
export function markerRows(markers, act, advice) {
  const row = (/** @type {Marker} */ marker) =>
    h(
      "li",
      { "data-key": marker.key },
      h(
        "button",
        { type: "button", onclick: () => act(marker) },
        h("span", `key ${marker.kind}`),
        h(
          "span",
          "words",
          h("bdi", {}, marker.player ? marker.words : sentence(marker.words)),
          h("small", "muted", coordinates(marker.position)),
        ),
      ),
    );
  const more = markers.length - MAX_LISTED;
  return [markers.slice(0, MAX_LISTED).map(row), more > 0 && h("li", "muted", `And ${more} more. ${advice}`)];
}

/** Every marker that a player can be sent to, with a search. @param {(marker: Marker) => void} act */
export function destinationsPanel(act) {
  /** @type {Marker[]} */
  let markers = [];
  const list = h("ul", "picks");
  const box = searchBox("Search destinations", { id: "search", oninput: search });
  function search() {
    draw();
    list.scrollTop = 0;
  }
  function draw() {
    const wanted = box.value.trim().toLowerCase();
    const has = (/** @type {string} */ text) => text.toLowerCase().includes(wanted);
    const matches = (/** @type {Marker} */ { words, chest }) =>
      has(words) || chest?.items.some(({ id }) => has(id) || has(itemName(id)));
    const found = markers.filter((marker) => marker.trip && matches(marker));
    const none = wanted ? "Nothing in this world matches." : "This world has no warp, spawn or player to send them to.";
    redraw(list, found.length ? markerRows(found, act, "Search for them.") : h("li", "muted", none));
  }
  return {
    element: card("Send them to", h("label", "search", icon("search"), box), list),
    show(/** @type {Marker[]} */ all) {
      markers = all;
      draw();
    },
  };
}

/** @param {Profile} player @param {Page} page @param {() => void} zoom @param {() => void} clear */
export function chosenCard(player, page, zoom, clear) {
  const buttons = [
    button("Zoom to their trail", zoom, { kind: "bare", icon: "search" }),
    button("Choose another player", clear, { kind: "bare", icon: "close" }),
  ];
  return card(
    null,
    h("div", "chosen-player", playerLink(player), buttons),
    h("p", "muted", presence(player, page.status), " ", placeOn(player, player.server ? null : player.place_server)),
    !player.position && notice("warn", "They have no position, so the game will put them at the spawn."),
  );
}

/** @param {Marker} marker A chest's. @param {Child} action @param {() => void} close */
export function chestCard(marker, action, close) {
  const contents = marker.chest ? contentsOf(marker.chest) : [];
  const title = h("h2", { tabindex: -1 }, `The chest at ${coordinates(marker.position)}`);
  return card(
    null,
    h("div", "chosen-player", title, button("Close", close, { kind: "bare", icon: "close" })),
    h("p", "muted", `${itemName(marker.chest?.block ?? "")}, as the game last saved it`),
    itemRows(contents.map(({ id, quantity }) => ({ id, figure: number(quantity) }))),
    action,
  );
}

/** A search among all players. @param {Page} page @param {(player: Entry) => void} choose */
export async function chooserCard(page, choose) {
  const list = h("ul", "picks");
  const followSearch = page.feed();
  const row = (/** @type {Entry} */ player) =>
    h(
      "li",
      { "data-key": player.uuid },
      h(
        "button",
        { type: "button", onclick: () => choose(player) },
        avatar(player),
        h("span", "words", h("bdi", {}, nameOf(player)), h("small", "muted", place(player))),
      ),
    );
  function search() {
    const text = box.value.trim();
    const query = { search: text, order: text ? "name" : "online_first", limit: MAX_CANDIDATES };
    const nobody = text ? "Nobody matches." : "There are no players yet.";
    return followSearch("api/players", query, (/** @type {PlayersPage} */ { players }) =>
      redraw(list, players.length ? players.map(row) : h("li", "muted", nobody)),
    );
  }
  const box = searchBox("Search players", { id: "search", oninput: search });
  await search();
  return card("Choose a player", h("label", "search", icon("search"), box), list);
}
