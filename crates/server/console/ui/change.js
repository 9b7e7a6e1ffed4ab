// The one dialog through which everything is changed: a form, a preview from a dry run, then the change itself.

import { call, codeOf, latestOnly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, messageOf, notice, waiting } from "./parts.js";

/**
 * @template Answer
 * @typedef {object} Proposal
 * @property {string} title
 * @property {string} verb The label of the button that goes ahead.
 * @property {Child} [fields]
 * @property {boolean} [isDangerous]
 * @property {string} question What to ask if a stock server runs on the folder.
 * @property {(form: Record<string, string>) => Call} request
 * @property {() => Promise<Query>} [conditions] Asked before each preview, and sent with the change that it showed.
 * @property {(answer: Answer) => {query?: Query, body?: object}} [binding] What holds the change to its preview.
 * @property {(answer: Answer) => Child} preview
 * @property {(answer: Answer, form: Record<string, string>) => void} done
 */

/** @typedef {{method?: string, path: string, query?: Query, body?: object | string | Blob}} Call */

const TYPING_PAUSE = 250;

/** @template Answer @param {Proposal<Answer>} proposal */
export function propose({ title, verb, fields, isDangerous, question, request, conditions, binding, preview, done }) {
  const closed = new AbortController();
  const [outlook, trouble] = [h("div", { class: "preview", "aria-live": "polite" }), h("div", { role: "alert" })];
  const go = h("button", { class: `button ${isDangerous ? "danger" : "primary"}`, disabled: true }, verb);
  /** What the preview showed, which is all that may be sent. @type {{call: Call, form: Record<string, string>} | null} */
  let shown = null;
  let [isConfirmed, pause] = [false, 0];

  const send = (
    /** @type {Call} */ { method = "POST", path, query, body },
    /** @type {Query} */ more,
    signal = /** @type {AbortSignal | undefined} */ (undefined),
  ) => call(method, path, { query: { ...query, ...more }, body, signal });

  const look = latestOnly(
    closed.signal,
    async (signal) => {
      if (!form.checkValidity()) return fill(outlook, h("p", "muted", "Fill in the form to see what would change."));
      if (!outlook.firstChild) fill(outlook, waiting("Working out what would change…"));
      const values = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)]));
      const wanted = request(values);
      const query = { ...wanted.query, ...(await conditions?.()) };
      const answer = await send(wanted, { dry_run: true }, signal);
      fill(outlook, h("h3", "label", "Preview"), preview(answer));
      const bound = binding?.(answer);
      shown = { call: { ...wanted, ...bound, query: { ...query, ...bound?.query } }, form: values };
      go.disabled = false;
      return outlook;
    },
    (error) => fill(outlook, notice("bad", messageOf(error))),
  );

  async function submit(/** @type {Event} */ event) {
    event.preventDefault();
    if (!shown) return;
    const sent = shown;
    go.disabled = true;
    go.classList.add("busy");
    try {
      const answer = await send(sent.call, { assume_offline: isConfirmed });
      dialog.close();
      done(answer, sent.form);
    } catch (error) {
      explain(error);
    }
    go.classList.remove("busy");
  }

  function explain(/** @type {unknown} */ error) {
    go.disabled = false;
    go.focus();
    if (codeOf(error) === "stock_server") {
      isConfirmed = true;
      fill(go, "Yes, go ahead");
      fill(
        trouble,
        notice("warn", [h("b", {}, question), " A stock server on this folder could overwrite the change."]),
      );
    } else if (codeOf(error) === "conflict" || codeOf(error) === "confirm") {
      fill(
        trouble,
        notice("warn", "The player was saved meanwhile, so nothing was changed. The preview is new: check it again."),
      );
      lookAgain();
    } else {
      fill(trouble, notice("bad", messageOf(error)));
    }
  }

  function lookAgain() {
    [shown, go.disabled] = [null, true];
    look.cancel();
    clearTimeout(pause);
    pause = setTimeout(look, TYPING_PAUSE);
  }

  /** @type {HTMLFormElement} */
  const form = h(
    "form",
    { onsubmit: submit, oninput: lookAgain },
    h("h2", { id: "dialog-title" }, title),
    h("div", "body", fields, outlook),
    trouble,
    h(
      "footer",
      "actions",
      button("Cancel", () => dialog.close()),
      go,
    ),
  );
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-labelledby": "dialog-title", onclose: () => closed.abort() }, form);
  closed.signal.addEventListener("abort", () => dialog.remove());
  addEventListener("hashchange", () => dialog.close(), { signal: closed.signal });
  document.body.append(dialog);
  dialog.showModal();
  look();
}
