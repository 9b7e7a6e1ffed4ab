// Small pieces that every view uses.

import { link } from "../lib/address.js";
import { codeOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ago, dateAndTime, hue, isSameName, nameOf, number, sentence, timeOfDay } from "../lib/format.js";
import { icon } from "./icons.js";

/** @import {IconName} from "./icons.js" */

/**
 * @param {string} label
 * @param {() => unknown} onclick
 * @param {{kind?: string, icon?: IconName, key?: string}} [options] The kind `bare` shows only the icon.
 */
export function button(label, onclick, { kind = "", icon: name, key = label } = {}) {
  const isBare = kind.includes("bare");
  const named = isBare && { "aria-label": label, title: label };
  const attributes = { type: "button", class: `button ${kind}`, "data-key": key, onclick, ...named };
  return h("button", attributes, name && icon(name), !isBare && label);
}

/** @param {string} title @param {Child} [about] @param {...Child} actions */
export function heading(title, about, ...actions) {
  const words = h("div", "words", h("h1", { tabindex: -1 }, title), about && h("p", "muted", about));
  return h("header", "heading", words, h("div", "actions", actions));
}

/** @param {Child} title @param {...Child} content */
export const card = (title, ...content) => h("section", "card", title && h("h2", {}, title), content);

/** @param {"good" | "warn" | "bad" | "plain"} tone @param {string} text */
export const badge = (tone, text) => h("span", `badge ${tone}`, text);

/** For what is so now. On a page that is out of date, it says that it was. @type {typeof badge} */
export const liveBadge = (tone, text) => h("span", `badge now ${tone}`, text);

/** @param {"warn" | "bad" | "plain"} tone @param {Child} text @param {...Child} actions */
export function notice(tone, text, ...actions) {
  return h("div", `notice ${tone}`, icon(tone === "plain" ? "info" : "warning"), h("div", "words", text), actions);
}

/** @param {IconName} name @param {string} title @param {Child} advice @param {...Child} actions */
export function empty(name, title, advice, ...actions) {
  return h("div", "empty", icon(name), h("h2", {}, title), h("p", "muted", advice), h("div", "actions", actions));
}

/** @param {string} text */
export const waiting = (text) => h("p", { class: "waiting muted", role: "status" }, text);

/** @param {unknown} error */
export const messageOf = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @param {unknown} error @param {() => unknown} retry */
export function failure(error, retry) {
  const code = codeOf(error);
  if (code === "not_found" || code === "ambiguous") {
    const back = h("a", { class: "button", href: link(["players"]) }, "Search the players");
    return empty("search", code === "ambiguous" ? "Which one?" : "Not found", messageOf(error), back);
  }
  const state = empty("warning", "That did not work", messageOf(error), button("Try again", retry));
  return h("div", { role: "alert" }, state);
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h("label", "field", h("span", {}, label), control, hint && h("small", "muted", hint));
}

/** @param {string} name @param {Record<string, unknown>} [attributes] */
export function input(name, attributes) {
  return h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

/** A radio button or a box to tick, with its words. @param {HTMLElement} control @param {Child} title @param {Child} [about] */
export function choice(control, title, about) {
  return h("label", "choice", control, h("b", {}, title), about && h("small", "muted", about));
}

/** @param {string} label @param {Record<string, unknown>} attributes */
export function searchBox(label, attributes) {
  return input("search", { type: "search", placeholder: label, "aria-label": label, ...attributes });
}

/** @param {string} name @param {string[]} values @param {string | null} [chosen] @param {Record<string, unknown>} [attributes] */
export function select(name, values, chosen, attributes) {
  return h(
    "select",
    { name, ...attributes },
    values.map((value) => h("option", { value, selected: isSameName(value, chosen) }, value)),
  );
}

/**
 * Radio buttons that look like one switch.
 * @param {string} label
 * @param {Record<string, string>} choices Labels by value.
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function switcher(label, choices, chosen, choose) {
  const part = (/** @type {[string, string]} */ [value, text]) => {
    const radio = input(label, { type: "radio", value, checked: value === chosen, onchange: () => choose(value) });
    return h("label", { "data-key": value }, radio, text);
  };
  return h("div", { class: "switcher", role: "radiogroup", "aria-label": label }, Object.entries(choices).map(part));
}

/** On a phone each row becomes a small card. @param {string[]} columns @param {{key: string, cells: Child[]}[]} rows */
export function table(columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const row = (/** @type {typeof rows[0]} */ { key, cells }) =>
    h(
      "tr",
      { "data-key": `row ${key}` },
      cells.map((cell) => h("td", {}, cell)),
    );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(row)));
}

/** @param {Record<string, Child>} terms */
export function facts(terms) {
  const known = Object.entries(terms).filter(([, value]) => value || value === 0);
  return h(
    "dl",
    "facts",
    known.map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/** @param {string} time */
export const timeAgo = (time) => h("time", { datetime: time, title: dateAndTime(time) }, ago(time));

/** @param {{uuid: string, name: string | null}} player */
export function avatar({ uuid, name }) {
  const [initial = "?"] = name ?? "";
  return h("span", { class: "avatar", "aria-hidden": "true", style: { "--hue": hue(uuid) } }, initial.toUpperCase());
}

/** @param {{uuid: string, name: string | null}} player */
export function playerLink(player) {
  const words = h("span", "words", h("bdi", {}, nameOf(player)), h("small", "muted mono", player.uuid.slice(0, 8)));
  return h("a", { class: "who", href: link(["players", player.uuid]), "data-key": player.uuid }, avatar(player), words);
}

/** A stock server tells nobody who is online. @param {Entry} player @param {Status} status */
export function presence({ server }, status) {
  if (server !== null) return liveBadge("good", `Online on ${server}`);
  return liveBadge("plain", status.stock_server === false ? "Offline" : "May be online");
}

/** The first few of many lines. @param {Child[]} lines */
export function someOf(lines) {
  const LISTED = 20;
  return h(
    "ul",
    "bullets",
    lines.slice(0, LISTED).map((line) => h("li", {}, line)),
    lines.length > LISTED && h("li", "muted", `and ${number(lines.length - LISTED)} more`),
  );
}

/** The foot of what a sweep has found, which is not live. @param {string} tally @param {number} startedAt @param {() => void} again */
export function sweepFooter(tally, startedAt, again) {
  return h("footer", "pager muted", `${tally}, as of ${timeOfDay(startedAt)}`, button("Look again", again));
}
