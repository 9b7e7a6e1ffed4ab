// The one dialog through which everything is changed: a form, a preview from a dry run, then the change itself.
//
// | State      | Shows                                  | The main button              | Leads to                      |
// |------------|----------------------------------------|------------------------------|-------------------------------|
// | previewing | What is missing, a wait, or a refusal  | Off                          | ready                         |
// | ready      | What would change                      | Sends exactly that           | sending; an edit: previewing  |
// | sending    | The same, and it cannot be closed yet  | Off                          | closed, or any of the others  |
// | asking     | Whether the player is offline          | On, once the box is ticked   | sending                       |
// | unanswered | That it may or may not have happened   | Sends it again, with its id  | sending                       |

import { call, codeOf, isRefusal, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { refreshAll } from "../lib/live.js";
import { ignoreRestOfClick } from "./clicks.js";
import { button, choice, input, messageOf, notice, waiting } from "./parts.js";
import { toast } from "./toasts.js";

/**
 * @template Answer
 * @typedef {object} Proposal
 * @property {string} title
 * @property {string} verb The label of the button that goes ahead.
 * @property {Child | ((signal: AbortSignal) => Promise<Child>)} [fields] A function, if they have to be looked up.
 * @property {boolean} [isDangerous]
 * @property {string} [who] Who must be offline if a stock server runs on the folder. The default is everybody.
 * @property {(form: Form) => Call} request
 * @property {() => Promise<Query>} [conditions] Asked before each preview, and sent with the change that it showed.
 * @property {(answer: Answer) => {query?: Query, body?: object}} [binding] What holds the change to its preview.
 * @property {(answer: Answer, form: Form) => Child} preview
 * @property {(answer: Answer) => boolean} [isPointless] Whether the preview shows that there is nothing to send.
 * @property {(answer: Answer, form: Form) => void} done Tells what came of it.
 */

/** @typedef {{method?: string, path: string, query?: Query, body?: object | string | Blob}} Call */
/** @typedef {"previewing" | "ready" | "sending" | "asking" | "unanswered"} State */

/** @type {Partial<Record<State, string>>} */
const VERBS = { asking: "Go ahead", unanswered: "Send again" };

const TYPING_PAUSE = 250;

/** The button stays off for so long after a preview that nobody asked for by an edit. A second Enter comes sooner. */
const READING_PAUSE = 500;

/** After this long without an answer, the dialog can be closed. The outcome is then told when it comes. */
const PATIENCE = 5000;

/** Closes the dialog that is open, whatever its state. @type {(() => void) | null} */
let closeOpenDialog = null;

export const closeDialog = () => closeOpenDialog?.();

/** Does nothing while another change is being made. @template Answer @param {Proposal<Answer>} proposal */
export function propose(proposal) {
  if (closeOpenDialog) return;
  const { title, verb, fields, isDangerous, who = "everybody" } = proposal;
  const closed = new AbortController();
  /** @type {State} */
  let state = "previewing";
  /** What the preview showed, which is all that may be sent. @type {{call: Call, form: Form} | null} */
  let shown = null;
  let hasFields = typeof fields !== "function";
  let pause = 0;
  let readableAt = Date.now() + READING_PAUSE;
  /** The message that stands in for the dialog, if that was closed before the answer came. @type {Element | null} */
  let underWay = null;

  const controls = h("fieldset", "controls-of-change", typeof fields !== "function" && fields);
  const outlook = h("div", { class: "preview", "aria-live": "polite" });
  const trouble = h("div", { class: "trouble", role: "alert", tabindex: -1 });
  const isOffline = input("", { type: "checkbox", onchange: () => (go.disabled = !isOffline.checked) });
  const go = h("button", { class: `button go ${isDangerous ? "danger" : "primary"}`, disabled: true }, verb);
  const cancel = button("Cancel", close);

  /** @param {State} next @param {Child} [news] What has gone wrong, or is asked. */
  function enter(next, news) {
    state = next;
    dialog.dataset.state = next;
    go.disabled = next !== "ready" && next !== "unanswered";
    go.classList.toggle("busy", next === "sending");
    controls.disabled = next === "sending" || next === "unanswered";
    cancel.disabled = next === "sending";
    fill(go, VERBS[next] ?? verb);
    fill(cancel, next === "sending" || next === "unanswered" ? "Close" : "Cancel");
    if (next !== "ready") fill(trouble, news);
    if (next !== "previewing") ignoreRestOfClick();
    // The focus must not rest on something that a second Enter or Space would answer.
    if (news || next === "sending") trouble.focus();
  }

  /** @param {...Child} content */
  function showOutlook(...content) {
    fill(outlook, content).ariaBusy = "false";
  }

  const look = latestOnly(
    closed.signal,
    async (signal) => {
      // The last preview stays, dimmed, so that the dialog does not jump at each key.
      if (!outlook.firstChild) fill(outlook, waiting("Working out what would change…"));
      outlook.ariaBusy = "true";
      if (!hasFields && typeof fields === "function") {
        fill(controls, await fields(closed.signal));
        hasFields = true;
        focusFirst();
      }
      const invalid = controls.querySelector(":is(input, select):invalid");
      if (invalid) return showOutlook(complaintAbout(/** @type {HTMLInputElement} */ (invalid)));
      const values = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
      const wanted = proposal.request(values);
      const query = { ...wanted.query, ...(await proposal.conditions?.()) };
      const answer = await send(wanted, { dry_run: true }, signal);
      showOutlook(h("h3", "label", "Preview"), proposal.preview(answer, values));
      await new Promise((resume) => setTimeout(resume, readableAt - Date.now()));
      if (signal.aborted || proposal.isPointless?.(answer)) return null;
      const bound = proposal.binding?.(answer);
      shown = { call: { ...wanted, ...bound, query: { ...query, ...bound?.query } }, form: values };
      return enter("ready");
    },
    (error) => showOutlook(notice("bad", messageOf(error), !isRefusal(error) && button("Try again", look))),
  );

  /** @param {Child} [news] */
  function lookAgain(news) {
    shown = null;
    isOffline.checked = false;
    look.cancel();
    outlook.ariaBusy = "true";
    enter("previewing", news);
    clearTimeout(pause);
    pause = setTimeout(look, TYPING_PAUSE);
  }

  async function submit(/** @type {Event} */ event) {
    event.preventDefault();
    if (!shown || go.disabled) return;
    const sent = shown;
    enter("sending");
    const impatience = setTimeout(() => {
      fill(trouble, notice("warn", "There is no answer yet. Closing this does not stop the change."));
      cancel.disabled = false;
    }, PATIENCE);
    // No signal stops this: the server sees a change through in any case, and its outcome must be told.
    const result = await send(sent.call, { assume_offline: isOffline.checked }).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    clearTimeout(impatience);
    underWay?.remove();
    if ("answer" in result) {
      state = "ready";
      close();
      proposal.done(result.answer, sent.form);
    } else if (closed.signal.aborted) {
      toast("bad", [h("b", {}, `${title}: `), verdictOn(result.error)]);
    } else {
      explain(result.error);
    }
    refreshAll();
  }

  function explain(/** @type {unknown} */ error) {
    const code = codeOf(error);
    if (code === "stock_server") {
      const why = " A stock server runs on this folder, and overwrites a change to a player who is on it.";
      const question = notice("warn", [h("b", {}, `Is ${who} offline?`), why]);
      enter("asking", [question, choice(isOffline, `Yes, ${who} is offline`)]);
    } else if (code === "conflict" || code === "confirm") {
      readableAt = Date.now() + TYPING_PAUSE + READING_PAUSE;
      lookAgain(
        notice("warn", "The player was saved meanwhile, so nothing was changed. The preview is new: check it again."),
      );
    } else if (isRefusal(error)) {
      shown = null;
      enter(
        "previewing",
        notice(
          "bad",
          messageOf(error),
          button("Preview again", () => lookAgain()),
        ),
      );
    } else {
      enter("unanswered", notice("bad", [verdictOn(error), " Sending it again is safe: it happens only once."]));
    }
  }

  function close() {
    if (closed.signal.aborted) return;
    if (state === "sending") underWay = toast("warn", [h("b", {}, `${title}: `), "still under way."]);
    if (state === "unanswered") toast("warn", [h("b", {}, `${title}: `), "it is not known whether this was done."]);
    closed.abort();
    clearTimeout(pause);
    closeOpenDialog = null;
    dialog.close();
    dialog.remove();
    ignoreRestOfClick();
  }

  /** Escape and going back do what Cancel does, and so nothing while it is off. @param {Event} event */
  function dismiss(event) {
    // A field for a file sends `cancel` too, when its own window is closed.
    if (closed.signal.aborted || (event.type === "cancel" && event.target !== dialog)) return;
    event.preventDefault();
    if (!cancel.disabled) close();
    // A browser closes a dialog at the second request, whatever the page says.
    else if (!dialog.open) dialog.showModal();
  }

  function focusFirst() {
    const first = controls.querySelector("[autofocus]") ?? controls.querySelector("input, select");
    (first instanceof HTMLElement ? first : heading).focus();
  }

  function onkeydown(/** @type {KeyboardEvent} */ event) {
    if (event.key === "Escape") dismiss(event);
    if (event.key === "Enter" && event.repeat) event.preventDefault();
  }

  const heading = h("h2", { id: "dialog-title", tabindex: -1 }, title);
  controls.oninput = () => lookAgain();
  const form = h(
    "form",
    { onsubmit: submit, novalidate: true },
    heading,
    h("div", "body", controls, outlook),
    trouble,
    h("footer", "actions", cancel, go),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "dialog-title", onkeydown, oncancel: dismiss, onclose: dismiss },
    form,
  );
  addEventListener("hashchange", dismiss, { signal: closed.signal });
  closeOpenDialog = close;
  document.body.append(dialog);
  dialog.showModal();
  ignoreRestOfClick();
  enter("previewing");
  focusFirst();
  look();
}

/** @param {Call} request @param {Query} more @param {AbortSignal} [signal] */
function send({ method = "POST", path, query, body }, more, signal) {
  return call(method, path, { query: { ...query, ...more }, body, signal });
}

/** @param {HTMLInputElement} control One that is not valid. */
function complaintAbout(control) {
  if (control.validity.valueMissing) return h("p", "muted", "Fill in the form to see what would change.");
  const label = control.ariaLabel ?? control.closest("label")?.firstChild?.textContent;
  return notice("warn", `${label}: ${control.validationMessage}`);
}

/** @param {unknown} error */
function verdictOn(error) {
  return isRefusal(error) ? messageOf(error) : `It is not known whether this was done. ${messageOf(error)}`;
}
