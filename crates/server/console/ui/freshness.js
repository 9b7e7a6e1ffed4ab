// Says whether the page is live, and if not, since when and why.

import { fill, h } from "../lib/dom.js";
import { timeOfDay } from "../lib/format.js";
import { messageOf, notice } from "./parts.js";

/** Above the page, and empty while that is live. */
export const staleBanner = h("div", { class: "staleness", role: "alert" });

/** Always in sight. */
export const liveMark = h("span", "live-mark", "Live");

addEventListener("freshness", (event) => {
  const { isLive, asOf, cause } = /** @type {CustomEvent<Freshness>} */ (event).detail;
  // The style sheets then take the colour out of everything that claims to be so now.
  document.body.toggleAttribute("data-stale", !isLive);
  fill(liveMark, isLive ? "Live" : "Not live");
  const warning = h("b", {}, `Out of date: this is how things were at ${timeOfDay(asOf)}. `);
  fill(staleBanner, !isLive && notice("bad", [warning, messageOf(cause)]));
});
