// Keeps what is on the page current, and knows when it is not.
//
// No view has a timer. Each says what it shows, in one of three ways:
//
//   follow   a route, whose answers then come over the one event stream
//   derive   something larger from such an answer, which is read again when a key changes, such as a player's revision
//   repeat   a sweep over every player, as often as its cost allows
//
// The page counts as current up to the moment of its oldest reading. Once that is too long ago, for whatever reason, a
// `freshness` event says so. `ui/freshness.js` shows it.

import { ApiError, call, errorOf, isRefusal, withQuery } from "./api.js";
import { readEvents } from "./events.js";

const TICK = 1000;

/** The server beats each second. After this much silence, the stream is given up and another is opened. */
const MAX_SILENCE = 5000;

/** A page whose oldest reading is older than this is out of date, though the server beats. */
const MAX_AGE = 10_000;

/** What is derived can also change while its key stays, as when a backup is imported into a history. */
const DERIVED_LIFE = 60_000;

/** A sweep rests for this many times as long as it took, within these bounds. */
const SWEEP_REST = { factor: 10, least: 2000, most: 120_000 };

/**
 * @typedef {object} Subscription
 * @property {string} route
 * @property {(answer: any) => void} show
 * @property {(error: unknown) => void} [refused] For an error such as `not_found`, if the view can show that.
 * @property {unknown} [fault] Why its last answer could not be shown.
 */

/**
 * @typedef {object} Task
 * @property {() => void} runIfDue
 * @property {() => void} expire Makes it due.
 * @property {number} [behindSince] Since when it has been known to show something old.
 * @property {unknown} [fault]
 */

/** @type {Set<Subscription>} */
const subscriptions = new Set();
/** @type {Set<Task>} */
const tasks = new Set();

/** The stream that is open or being opened. @type {AbortController | null} */
let stream = null;
/** Why the last one could not be opened, or was given up. @type {unknown} */
let streamFault = null;
let heardAt = 0;
/** Up to when every subscription is known to be current. */
let currentAt = Date.now();
/** Fires when the server answers again after an outage. A request from before that may never be answered. */
let outageOver = new AbortController();
/** @type {Freshness} */
let freshness = { isLive: true, asOf: currentAt, cause: null };
let ticker = 0;
let reopening = 0;

/** A `GET` that begins again after an outage. @param {string} route @param {AbortSignal} signal @returns {Promise<any>} */
export async function read(route, signal) {
  for (;;) {
    const interrupted = outageOver.signal;
    try {
      return await call("GET", route, { signal: AbortSignal.any([signal, interrupted]) });
    } catch (error) {
      if (signal.aborted || !interrupted.aborted) throw error;
    }
  }
}

/**
 * Gives a function that follows one route at a time, until `signal` fires. Each call takes the place of the one before.
 * It resolves when the first answer is shown, or else with the reason why there is none yet.
 * @param {AbortSignal} signal
 * @returns {Feed}
 */
export function feed(signal) {
  let following = new AbortController();
  return async (path, query, show, refused) => {
    following.abort();
    following = new AbortController();
    const own = AbortSignal.any([signal, following.signal]);
    /** @type {Subscription} */
    const subscription = { route: withQuery(path, query), show, refused };
    const first = await read(subscription.route, own).then(
      (answer) => ({ answer }),
      (error) => ({ error }),
    );
    if (own.aborted) return null;
    subscriptions.add(subscription);
    own.addEventListener("abort", () => {
      subscriptions.delete(subscription);
      reopenSoon();
    });
    reopenSoon();
    deliver(subscription, first);
    return subscription.fault;
  };
}

/** @param {Subscription} subscription @param {{answer: unknown} | {error: unknown}} result */
function deliver(subscription, result) {
  subscription.fault = null;
  try {
    if ("answer" in result) subscription.show(result.answer);
    else if (subscription.refused && isRefusal(result.error)) subscription.refused(result.error);
    else subscription.fault = result.error;
  } catch (error) {
    subscription.fault = error;
    reportError(error);
  }
}

/**
 * Gives a function that takes a key, and runs `load` if that is new. Loads never overlap, and one that fails is repeated.
 * @param {AbortSignal} signal
 * @param {(isExpired: boolean) => Promise<unknown>} load Is told if nothing that it has loaded before can be relied on.
 * @returns {(key: unknown) => Promise<void>} Resolves when this load, or the one under way, has ended.
 */
export function derive(signal, load) {
  /** @type {unknown} */
  let wanted;
  /** @type {unknown} */
  let loaded;
  let expiresAt = 0;
  /** @type {Promise<void> | null} */
  let running = null;

  async function run() {
    const key = wanted;
    const isExpired = Date.now() >= expiresAt;
    if (isExpired) expiresAt = Date.now() + DERIVED_LIFE;
    const started = Date.now();
    try {
      await load(isExpired);
      loaded = key;
      task.fault = null;
      task.behindSince = key === wanted ? undefined : started;
    } catch (error) {
      task.fault = error;
      expiresAt = 0;
    }
  }

  /** @type {Task} */
  const task = {
    expire: () => (expiresAt = 0),
    runIfDue() {
      if (running || wanted === undefined || (loaded === wanted && Date.now() < expiresAt)) return;
      running = run().then(() => {
        running = null;
        if (!task.fault && !signal.aborted) task.runIfDue();
      });
    },
  };
  register(task, signal);
  return async (key) => {
    wanted = key;
    if (key !== loaded) task.behindSince ??= Date.now();
    task.runIfDue();
    await running;
  };
}

/**
 * Runs `sweep` now, and again whenever it has rested. Its view says how old its result is, and shows its failure.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} sweep
 * @param {(error: unknown) => void} fail
 * @param {number} [leastRest]
 * @returns {() => void} Runs it again at once.
 */
export function repeat(signal, sweep, fail, leastRest = SWEEP_REST.least) {
  let isRunning = false;
  let dueAt = 0;
  /** @type {Task} */
  const task = {
    expire: () => (dueAt = 0),
    async runIfDue() {
      if (isRunning || Date.now() < dueAt) return;
      isRunning = true;
      dueAt = Infinity;
      const started = Date.now();
      await sweep().catch((error) => signal.aborted || fail(error));
      const rest = Math.max(leastRest, (Date.now() - started) * SWEEP_REST.factor);
      // If it has expired meanwhile, it stays due.
      dueAt = Math.min(dueAt, Date.now() + Math.min(rest, SWEEP_REST.most));
      isRunning = false;
    },
  };
  register(task, signal);
  task.runIfDue();
  return () => {
    task.expire();
    task.runIfDue();
  };
}

/** @param {Task} task @param {AbortSignal} signal */
function register(task, signal) {
  if (signal.aborted) return;
  tasks.add(task);
  signal.addEventListener("abort", () => tasks.delete(task));
}

/** Reads everything again at once, as after a change. */
export function refreshAll() {
  reopenSoon();
  for (const task of tasks) {
    task.expire();
    task.runIfDue();
  }
}

/** A view subscribes to several routes in a row, and one new stream does for all of them. */
function reopenSoon() {
  const GATHERING = 30;
  clearTimeout(reopening);
  reopening = setTimeout(openStream, GATHERING);
}

async function openStream() {
  stream?.abort();
  stream = null;
  // A browser opens only six connections to a server, so a hidden tab holds none.
  if (!subscriptions.size) streamFault = null;
  if (document.hidden || !subscriptions.size) return;
  const own = new AbortController();
  const listed = [...subscriptions];
  const unanswered = new Set(listed);
  const openedAt = Date.now();
  stream = own;
  heardAt = openedAt;

  /** @param {string} name @param {any} data */
  function hear(name, data) {
    heardAt = Date.now();
    if (streamFault) endOutage();
    const subscription = listed[data.route];
    if (name === "answer" && subscription) {
      if (unanswered.delete(subscription) && !unanswered.size) currentAt = openedAt;
      const result = data.status === 200 ? { answer: data.body } : { error: errorOf(data.status, data.body) };
      if (subscriptions.has(subscription)) deliver(subscription, result);
    } else if (name === "beat" && !unanswered.size) {
      currentAt = heardAt - data.behind * 1000;
    }
    if (!freshness.isLive) judge();
  }

  const query = new URLSearchParams(listed.map(({ route }) => ["route", `/${route}`]));
  try {
    await readEvents(`api/events?${query}`, own.signal, hear);
  } catch (error) {
    if (!own.signal.aborted) streamFault = error;
  }
  // The next tick opens another.
  if (stream === own) stream = null;
}

function tick() {
  if (document.hidden) return;
  // On the login page there is nothing to be out of date.
  if (!subscriptions.size) currentAt = Date.now();
  const isSilent = stream && Date.now() - heardAt > MAX_SILENCE;
  if (isSilent) streamFault = new ApiError("unreachable", "Wayhold has stopped answering. It may hang, or be cut off.");
  if (isSilent || !stream) openStream();
  for (const task of tasks) task.runIfDue();
  judge();
}

/** Works out whether the page is current, and announces a change. */
function judge() {
  const asOf = Math.min(currentAt, ...[...tasks].map((task) => task.behindSince ?? Infinity));
  const fault = streamFault ?? [...subscriptions, ...tasks].find((part) => part.fault)?.fault;
  const isOld = Date.now() - asOf > MAX_AGE;
  const slowness =
    Date.now() - heardAt > 2 * TICK ? "Wayhold has stopped answering." : "The storage is slow to answer.";
  const cause = fault ?? (isOld ? slowness : null);
  const was = freshness;
  // While a route fails the beats go on, but the page gets no newer.
  freshness = { isLive: !cause, asOf: cause && !was.isLive ? was.asOf : asOf, cause };
  if (String(cause) !== String(was.cause)) dispatchEvent(new CustomEvent("freshness", { detail: freshness }));
}

function endOutage() {
  streamFault = null;
  outageOver.abort();
  outageOver = new AbortController();
  for (const task of tasks) task.expire();
}

/** A hidden tab that is shown gets one whole tick to catch up, before it is judged. */
function resume() {
  clearInterval(ticker);
  ticker = setInterval(tick, TICK);
  openStream();
}

document.addEventListener("visibilitychange", resume);
resume();
