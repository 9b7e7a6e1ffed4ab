// The console's own addresses, which follow the `#`.

import { withQuery } from "./api.js";

/** @param {string[]} path @param {Query} [query] */
export const link = (path, query) => withQuery(`#/${path.map(encodeURIComponent).join("/")}`, query);

export function currentAddress() {
  const [path = "", query = ""] = location.hash.slice(2).split(/\?(.*)/s);
  const decoded = (/** @type {string} */ part) => new URLSearchParams(`part=${part}`).get("part") ?? "";
  return { path: path.split("/").filter(Boolean).map(decoded), query: new URLSearchParams(query) };
}

/** Notes a view's state in the address, for a reload or a colleague, and adds no step to go back. @param {Query} changes */
export function remember(changes) {
  const { path, query } = currentAddress();
  history.replaceState(history.state, "", link(path, { ...Object.fromEntries(query), ...changes }));
}

/** Notes what only going back or a reload needs, such as how far the page was scrolled. @param {Visited} changes */
export function rememberForReturn(changes) {
  history.replaceState({ ...history.state, ...changes }, "");
}

/** What was noted at the last visit to this step of the browser's history. @returns {Visited} */
export const lastVisit = () => history.state ?? {};
