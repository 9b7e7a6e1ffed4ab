// The changes that an operator can make to one player. Each has a preview and an undo.

import { call, orElse, playerPath } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { counted, isPoint, nameOf, sentence } from "../../lib/format.js";
import { propose } from "../../ui/change.js";
import { differencesView } from "../../ui/differences.js";
import { field, input, messageOf, notice, select, toast } from "../../ui/parts.js";
import { kickChoice } from "./messages.js";

/** @typedef {{uuid: string, name: string | null, server?: string | null}} Who */
/** @typedef {Record<string, string>} Form */

/** The routes whose changes a stock server may be unable to make while the player is on it. */
const MAY_NEED_OFFLINE = ["restore", "undo", "set", "repair", "remove"];

/** What can be restored, by the API's word for it. */
const PARTS = {
  "lost-items": ["Lost items", "Gives back what is missing, and keeps what they have earned since."],
  inventory: ["Whole inventory", "Every slot as it was. What they have earned since goes."],
  location: ["Location", "Their world and position. Their items stay."],
  everything: ["Everything", "The whole player, exactly as they were."],
};

/**
 * @param {Who} player
 * @param {object} change
 * @param {string} change.title
 * @param {string} change.verb
 * @param {Child} [change.fields]
 * @param {boolean} [change.isDangerous]
 * @param {string[]} change.route
 * @param {(form: Form) => {method?: string, name?: string, body?: object | string}} [change.request]
 * @param {(form: Form) => string} change.part What the change touches, so that an undo leaves the rest alone.
 */
function changePlayer(player, { route, request = () => ({}), part, ...dialog }) {
  let wasThere = true;
  propose({
    ...dialog,
    fields: [dialog.fields, Boolean(player.server) && MAY_NEED_OFFLINE.includes(route[0] ?? "") && kickChoice()],
    question: `Is ${nameOf(player)} offline?`,
    request(form) {
      const { name, ...rest } = request(form);
      return { ...rest, query: { kick: form.kick }, path: playerPath(player.uuid, ...route, ...(name ? [name] : [])) };
    },
    async conditions() {
      /** @type {Profile | null} */
      const now = await call("GET", playerPath(player.uuid)).catch(orElse(null));
      wasThere = now !== null;
      // With an id, sending again after a lost answer is safe. An online player is saved too often to name a revision.
      const id = `console-${crypto.getRandomValues(new BigUint64Array(1))[0]}`;
      return { id, based_on: now && !now.server ? now.revision : null };
    },
    preview: (/** @type {ChangeReport} */ report) => [
      report.status === "changed" ? differencesView(report.differences) : h("p", {}, `${sentence(report.message)}.`),
      report.status === "waiting" && notice("warn", "The change will wait in their inbox until it fits."),
      report.warnings.map((warning) => notice("warn", sentence(warning))),
    ],
    done({ status, message, previous_revision: before }, form) {
      const isPending = status === "waiting" || status === "queued";
      const undo = before === null || !wasThere ? null : () => restore(player, before, part(form), "Undo");
      toast(
        isPending ? "warn" : "good",
        [h("b", {}, nameOf(player)), `: ${isPending ? "not done yet, as " : ""}${message}`],
        undo,
      );
      dispatchEvent(new Event("changed"));
    },
  });
}

/** @param {Who} player @param {number} revision @param {string} part One of the parts, or a path. */
export function restore(player, revision, part, verb = "Restore") {
  const choices = { ...PARTS, ...(!Object.hasOwn(PARTS, part) && { [part]: ["One value", part] }) };
  const choice = (/** @type {[string, string[]]} */ [value, [title, about]]) =>
    h(
      "label",
      "choice",
      input("only", { type: "radio", value, checked: value === part }),
      h("b", {}, title),
      h("small", "muted", about),
    );
  changePlayer(player, {
    title: `Restore ${nameOf(player)} from revision ${revision}`,
    verb,
    fields: h("fieldset", "choices", h("legend", "label", "What to bring back"), Object.entries(choices).map(choice)),
    route: ["restore"],
    request: ({ only }) => ({ body: { at: revision, only } }),
    part: ({ only = "" }) => (only === "lost-items" ? "inventory" : only),
  });
}

/** @param {Who} player @param {string} where In words. @param {{to: unknown, world?: string | null}} body */
export function send(player, where, body) {
  const title = `Send ${nameOf(player)} to ${where}`;
  changePlayer(player, {
    title,
    verb: "Teleport",
    route: ["teleport"],
    request: () => ({ body }),
    part: () => "location",
  });
}

/** @param {Entry} player */
export async function teleport(player) {
  /** @type {[World[], NamedPlace[]] | void} */
  const known = await Promise.all([call("GET", "api/worlds"), call("GET", "api/warps").catch(() => [])]).catch(
    (error) => toast("warn", messageOf(error)),
  );
  if (!known) return;
  const worlds = known[0].filter((world) => world.here);
  const option = (/** @type {string} */ label, /** @type {object} */ body) =>
    h("option", { value: JSON.stringify(body) }, label);
  const start = isPoint(player.position) ? player.position : { x: 0, y: 80, z: 0 };
  const axis = (/** @type {"x" | "y" | "z"} */ name) =>
    field(
      name.toUpperCase(),
      input(name, { type: "number", step: "any", required: true, value: Math.round(start[name] * 10) / 10 }),
    );
  const point = h(
    "fieldset",
    { class: "point", disabled: true },
    field(
      "World",
      select(
        "world",
        worlds.map((world) => world.name),
        player.world,
      ),
    ),
    axis("x"),
    axis("y"),
    axis("z"),
  );
  const target = h(
    "select",
    { name: "target", oninput: () => (point.disabled = target.value !== "") },
    worlds
      .toSorted((a, b) => +b.default - +a.default)
      .map(({ name }) => option(`The spawn of ${name}`, { to: "spawn", world: name })),
    known[1].map(({ name }) => option(`The warp ${name}`, { to: { warp: name } })),
    option("Their home", { to: { home: null } }),
    option("Where they were before their last teleport", { to: { back: 1 } }),
    h("option", { value: "" }, "Coordinates…"),
  );
  changePlayer(player, {
    title: `Teleport ${nameOf(player)}`,
    verb: "Teleport",
    fields: [field("To", target), point],
    route: ["teleport"],
    request: ({ target, world, x, y, z }) => ({ body: target || { to: { point: [x, y, z].map(Number) }, world } }),
    part: () => "location",
  });
}

/** @param {Profile} player */
export function give(player) {
  const owned = [...new Set(player.items.map((stack) => stack.id))].sort();
  changePlayer(player, {
    title: `Give to ${nameOf(player)}`,
    verb: "Give",
    fields: h(
      "div",
      "row",
      field("Item", input("item", { required: true, list: "owned", placeholder: "Ingredient_Bar_Iron" })),
      field("How many", input("count", { type: "number", min: 1, value: 1, required: true })),
      h(
        "datalist",
        { id: "owned" },
        owned.map((value) => h("option", { value })),
      ),
    ),
    route: ["give"],
    request: ({ item, count }) => ({ body: { item: item?.trim(), count: Number(count) } }),
    part: () => "inventory",
  });
}

/** @param {Who} player @param {string} [path] @param {string} [value] */
export function edit(player, path = "", value = "") {
  changePlayer(player, {
    title: `Set a value of ${nameOf(player)}`,
    verb: "Set",
    fields: [
      field(
        "Path",
        input("path", { required: true, value: path, placeholder: "Player.GameMode" }),
        "Dotted, below Components.",
      ),
      field(
        "Value",
        input("value", { required: true, value, autofocus: path !== "" }),
        "JSON. A plain word needs no quotes.",
      ),
    ],
    route: ["set"],
    // As text, since a JavaScript number would lose the last digits of a long, and the ".0" of a double.
    request: ({ path, value = "" }) => ({
      body: `{"path": ${JSON.stringify(path)}, "value": ${asJson(value.trim())}}`,
    }),
    part: ({ path = "" }) => path,
  });
}

/** What starts like JSON must be JSON: a mistyped object is not stored as text. @param {string} text */
function asJson(text) {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    if (/^[{["]/.test(text)) throw error;
    return JSON.stringify(text);
  }
}

const HOMES = "Wayhold_Homes";

/** @param {Who} player */
export function addHome(player) {
  changePlayer(player, {
    title: `Set a home where ${nameOf(player)} stands`,
    verb: "Set home",
    fields: field("Name", input("name", { required: true, value: "home" })),
    route: ["homes"],
    request: ({ name }) => ({ method: "PUT", name, body: {} }),
    part: () => HOMES,
  });
}

/** @param {Who} player @param {string} name */
export function removeHome(player, name) {
  const request = () => ({ method: "DELETE", name });
  changePlayer(player, {
    title: `Remove the home ${name}`,
    verb: "Remove",
    isDangerous: true,
    route: ["homes"],
    request,
    part: () => HOMES,
  });
}

/** @param {Who} player */
export function repair(player) {
  changePlayer(player, {
    title: `Repair ${nameOf(player)}`,
    verb: "Repair",
    route: ["repair"],
    part: () => "everything",
  });
}

/** @param {Who} player */
export function remove(player) {
  const fields = h("p", {}, "They will start as a new player. Their history is kept, so this can be undone.");
  changePlayer(player, {
    title: `Remove ${nameOf(player)}`,
    verb: "Remove",
    isDangerous: true,
    fields,
    route: ["remove"],
    part: () => "everything",
  });
}

/** Tries the inbox again. @param {Who} player @param {Pending} [discarded] A change to take out of it first. */
export function retry(player, discarded) {
  propose({
    title: discarded ? `Discard “${discarded.reason}”` : `Try again what waits for ${nameOf(player)}`,
    verb: discarded ? "Discard" : "Try again",
    isDangerous: Boolean(discarded),
    question: `Is ${nameOf(player)} offline?`,
    request: () => ({ path: playerPath(player.uuid, "retry"), body: { cancel: discarded?.id } }),
    preview: () =>
      h("p", {}, discarded ? "It leaves their inbox, and the rest is tried again." : "What fits by now is done."),
    done(/** @type {Pending[]} */ left) {
      const state = left.length ? `${counted(left.length, "change")} still waiting.` : "Nothing is waiting now.";
      toast(left.length ? "warn" : "good", [discarded && "Discarded. ", state]);
      dispatchEvent(new Event("changed"));
    },
  });
}
