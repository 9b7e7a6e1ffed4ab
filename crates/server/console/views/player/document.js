// A player's file, as the game would read it.

import { playerPath } from "../../lib/api.js";
import { h, redraw } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { button, card, searchBox } from "../../ui/parts.js";
import { edit } from "./actions.js";
import { pastNotice } from "./overview.js";

/** A longer file is shown without colours, which would take seconds to lay out. */
const MAX_COLOURED = 200_000;
const TOKENS = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null|NaN|-?Infinity)/;

/** @param {Page} page @param {Profile} player @returns {Promise<Tab>} */
export async function documentTab(page, player) {
  const at = page.query.get("at");
  /** @type {Profile | null} */
  const past = at ? await page.get(playerPath(player.uuid), { at }) : null;
  const source = h("pre", { class: "source", tabindex: 0, role: "region", "aria-label": "The document" });
  const count = h("span", { class: "muted", role: "status" });
  let text = "";

  function draw() {
    const wanted = filter.value.trim().toLowerCase();
    const kept = text
      .trimEnd()
      .split("\n")
      .filter((line) => line.toLowerCase().includes(wanted));
    redraw(source, coloured(kept.map((line) => (wanted ? line.trim() : line)).join("\n")));
    redraw(count, counted(kept.length, "line"));
  }
  const load = page.derive(async () => {
    text = await page.get(playerPath(player.uuid, "document"), { at });
    draw();
  });

  /** A plain link could not send the session's key. */
  function download() {
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    h("a", { href, download: `${player.uuid}.json` }).click();
    URL.revokeObjectURL(href);
  }

  const filter = searchBox("Only lines with…", { oninput: draw });
  const change = page.mayChange && !at && button("Set a value", () => edit(player), { icon: "edit" });
  const buttons = h("div", "actions", change, button("Download", download, { icon: "download" }));
  return {
    content: [
      past && pastNotice(page, past, "document"),
      card(null, h("div", "toolbar", filter, count, buttons), source),
    ],
    show(now) {
      player = now;
      return load((past ?? now).revision);
    },
  };
}

/** @param {string} text */
function coloured(text) {
  const kind = (/** @type {string} */ token) =>
    token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";
  return text.length > MAX_COLOURED
    ? text
    : text.split(TOKENS).map((part, at) => (at % 2 ? h("span", kind(part), part) : part));
}
