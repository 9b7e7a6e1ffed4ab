// Logging in, and the page that asks for the token.

import { call, codeOf } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { keepSession, sessionKey } from "../lib/session.js";
import { field, input, messageOf, notice } from "../ui/parts.js";

const WRONG_TOKEN =
  "That link's token is not this server's. It is most likely from an earlier start: Wayhold prints a new link each time, unless WAYHOLD_TOKEN is set.";

/** Trades a token for a session. @param {string} token @returns {Promise<string | null>} Why that failed. */
export async function logIn(token) {
  try {
    const { session } = await call("POST", "login", { token: encodeURIComponent(token) || "none" });
    const earlier = sessionKey();
    keepSession(session);
    // Nobody could log out of that one any more. It has ended already if the server was restarted.
    if (earlier) await call("POST", "logout", { token: earlier }).catch(() => null);
    return null;
  } catch (error) {
    return codeOf(error) === "unauthorized" ? WRONG_TOKEN : messageOf(error);
  }
}

/** @param {() => void} loggedIn @param {string | null} [reason] Why they are here, if they did not ask to be. */
export function loginView(loggedIn, reason) {
  const box = input("token", { type: "password", required: true, autocomplete: "current-password" });
  const trouble = h("div", { role: "alert" }, reason && notice("warn", reason));
  const go = h("button", "button primary", "Log in");
  async function onsubmit(/** @type {Event} */ event) {
    event.preventDefault();
    go.disabled = true;
    const refusal = await logIn(box.value.trim().replace(/^.*token=/, ""));
    go.disabled = false;
    if (refusal) fill(trouble, notice("bad", refusal));
    else loggedIn();
  }
  requestAnimationFrame(() => box.focus());
  return h(
    "main",
    "login",
    h(
      "form",
      { class: "card", onsubmit },
      h("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
      h("h1", {}, "Log in to Wayhold"),
      h("p", "muted", "Open the link that Wayhold printed when it started, or paste it here."),
      field("Link or token", box),
      trouble,
      go,
    ),
  );
}
