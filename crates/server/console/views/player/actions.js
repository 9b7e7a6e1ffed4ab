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
 */
function changePlayer(player, { route, request = () => ({}), ...dialog }) {
  propose({
    ...dialog,
    fields: [dialog.fields, Boolean(player.server) && MAY_NEED_OFFLINE.includes(route[0] ?? "") && kickChoice()],
    question: `Is ${nameOf(player)} offline?`,
    request(form) {
      const { name, ...rest } = request(form);
      return { ...rest, query: { kick: form.kick }, path: playerPath(player.uuid, ...route, ...(name ? [name] : [])) };
    },
    async conditions() {
      // Showing the player puts their file into history, so that the game's next one has another revision.
      await call("GET", playerPath(player.uuid)).catch(orElse(null));
      // With an id, sending again after a lost answer is safe.
      return { id: `console-${crypto.getRandomValues(new BigUint64Array(1))[0]}` };
    },
    binding: (/** @type {ChangeReport} */ { server, based_on, status, differences }) => ({
      query: {
        // An online player is saved too often to name a revision.
        based_on: server ? null : based_on,
        confirm: status === "removed" || takesItems(differences),
      },
    }),
    preview: (/** @type {ChangeReport} */ report) => [
      report.status === "changed" ? differencesView(report.differences) : h("p", {}, `${sentence(report.message)}.`),
      report.status === "waiting" && notice("warn", "What does not fit will wait in their inbox until it does."),
      report.warnings.map((warning) => notice("warn", sentence(warning))),
    ],
    done({ status, message, id, undoable }) {
      const isPending = status === "waiting" || status === "queued";
      const undo = undoable && id !== null ? () => undoChange(player, id) : null;
      toast(
        isPending ? "warn" : "good",
        [h("b", {}, nameOf(player)), `: ${isPending ? "not all done yet: " : ""}${message}`],
        undo,
      );
      dispatchEvent(new Event("changed"));
    },
  });
}

/** @param {Differences} differences */
function takesItems({ items, events }) {
  return items.some((item) => item.after < item.before) || events.some((event) => event.startsWith("changed "));
}

/** @param {Who} player @param {string} id The change's. */
function undoChange(player, id) {
  changePlayer(player, {
    title: `Undo the change to ${nameOf(player)}`,
    verb: "Undo",
    route: ["undo"],
    request: () => ({ body: { id } }),
  });
}

/** @param {Who} player @param {number} revision @param {string} part One of the parts. */
export function restore(player, revision, part) {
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
    verb: "Restore",
    fields: [
      h("fieldset", "choices", h("legend", "label", "What to bring back"), Object.entries(PARTS).map(choice)),
      h(
        "details",
        {},
        h("summary", {}, "Only some of the lost items"),
        field("Items", input("items", { placeholder: "Ore_Iron=20 Tool_Hatchet_Iron" }), "Each as ID or ID=COUNT."),
        field("Lost by", input("until", { placeholder: "A revision or a time" }), "Leaves out what went later."),
      ),
    ],
    route: ["restore"],
    request({ only, items = "", until = "" }) {
      const limits = { items: items.split(/[\s,]+/).filter(Boolean), until: until.trim() || null };
      return { body: { at: revision, only, ...(only === "lost-items" && limits) } };
    },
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
  });
}

/** @param {Profile} player @param {object} count The attributes of the field for the count. */
function itemFields(player, count) {
  const owned = [...new Set(player.items.map((stack) => stack.id))].sort();
  return h(
    "div",
    "row",
    field("Item", input("item", { required: true, list: "owned", placeholder: "Ingredient_Bar_Iron" })),
    field("How many", input("count", { type: "number", min: 1, ...count })),
    h(
      "datalist",
      { id: "owned" },
      owned.map((value) => h("option", { value })),
    ),
  );
}

/** @param {Profile} player */
export function give(player) {
  changePlayer(player, {
    title: `Give to ${nameOf(player)}`,
    verb: "Give",
    fields: itemFields(player, { value: 1, required: true }),
    route: ["give"],
    request: ({ item, count }) => ({ body: { item: item?.trim(), count: Number(count) } }),
  });
}

/** @param {Profile} player */
export function take(player) {
  changePlayer(player, {
    title: `Take from ${nameOf(player)}`,
    verb: "Take",
    isDangerous: true,
    fields: itemFields(player, { placeholder: "All" }),
    route: ["take"],
    request: ({ item, count }) => ({ body: { item: item?.trim(), count: count ? Number(count) : null } }),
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

/** @param {Who} player */
export function addHome(player) {
  changePlayer(player, {
    title: `Set a home where ${nameOf(player)} stands`,
    verb: "Set home",
    fields: field("Name", input("name", { required: true, value: "home" })),
    route: ["homes"],
    request: ({ name }) => ({ method: "PUT", name, body: {} }),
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
  });
}

/** @param {Who} player */
export function repair(player) {
  changePlayer(player, {
    title: `Repair ${nameOf(player)}`,
    verb: "Repair",
    route: ["repair"],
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
  });
}

/** Tries the inbox again. @param {Profile} player @param {Pending} [discarded] A change to take out of it first. */
export function retry(player, discarded) {
  propose({
    title: discarded ? `Discard “${discarded.reason}”` : `Try again what waits for ${nameOf(player)}`,
    verb: discarded ? "Discard" : "Try again",
    isDangerous: Boolean(discarded),
    question: `Is ${nameOf(player)} offline?`,
    request: () => ({ path: playerPath(player.uuid, "retry"), body: { cancel: discarded?.id } }),
    preview: () =>
      h(
        "p",
        {},
        discarded
          ? "It leaves their inbox, and the rest is tried again."
          : "What fits by now is done, and what failed is sent again.",
      ),
    done(/** @type {Pending[]} */ left) {
      const isDone = (/** @type {Pending} */ change) =>
        change.id !== discarded?.id && !left.some((it) => it.reason === change.reason);
      const done = player.pending.filter(isDone).map((change) => `Done: ${change.reason}. `);
      const state = left.length ? `${counted(left.length, "change")} still waiting.` : "Nothing is waiting now.";
      toast(left.length ? "warn" : "good", [discarded && "Discarded. ", done, state]);
      dispatchEvent(new Event("changed"));
    },
  });
}
