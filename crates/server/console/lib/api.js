// Calls the server. Addresses are relative, so that a proxy can serve the console below a path.

import { sessionKey } from "./session.js";

export class ApiError extends Error {
  /** @param {string} code The API's word for it, or `unreachable`. @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error */
export const codeOf = (error) => (error instanceof ApiError ? error.code : null);

/** @param {string} path @param {Query} [query] Empty values are left out. */
export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return given.length ? `${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}` : path;
}

/** @param {string} player A UUID or a name. @param {...string} rest */
export const playerPath = (player, ...rest) => ["api/players", ...[player, ...rest].map(encodeURIComponent)].join("/");

/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {object | string | Blob} [body] A string is JSON already.
 * @property {AbortSignal} [signal]
 * @property {string} [token] In place of the session's key.
 */

/** Gives the response of a request that has succeeded. @param {string} method @param {string} path @param {Options} [options] */
export async function request(method, path, { query, body, signal, token } = {}) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const key = token ?? sessionKey();
  const response = await fetch(withQuery(path, query), {
    method,
    signal,
    headers: { authorization: `Bearer ${key}`, ...(isJson && { "content-type": "application/json" }) },
    body: typeof body === "string" || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => unreachable(signal));
  if (response.ok) return response;
  // Another tab may have logged in anew since this request set out.
  if (response.status === 401 && !token && key === sessionKey()) dispatchEvent(new Event("sessionended"));
  throw errorOf(response.status, await response.json().catch(() => ({})));
}

/** As `request`, and reads the answer. @param {string} method @param {string} path @param {Options} [options] @returns {Promise<any>} */
export async function call(method, path, options) {
  const response = await request(method, path, options);
  const isJson = response.headers.get("content-type")?.includes("json");
  return (isJson ? response.json() : response.text()).catch(() => unreachable(options?.signal));
}

/** @param {AbortSignal | undefined} signal @returns {never} */
function unreachable(signal) {
  signal?.throwIfAborted();
  throw new ApiError("unreachable", "Wayhold does not answer. Check that it is still running.");
}

/** A proxy's failure has no such body. @param {number} status @param {{error?: string, message?: string}} body */
export const errorOf = (status, { error = "unreachable", message = `The server answered ${status}.` }) =>
  new ApiError(error, message);

/** Whether the server has refused, and so has changed nothing, as opposed to having failed. @param {unknown} error */
export const isRefusal = (error) => !["unreachable", "unavailable", "internal", null].includes(codeOf(error));

/**
 * A catch handler for what may simply not be there.
 * @template T
 * @param {T} fallback
 */
export const orElse = (fallback) => (/** @type {unknown} */ error) => {
  if (["not_found", "removed", "damaged"].includes(codeOf(error) ?? "")) return fallback;
  throw error;
};

/**
 * Wraps `work` so that each call aborts the one before: a slow answer must not replace a later one.
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<unknown>} work
 * @param {(error: unknown) => void} fail
 */
export function latestOnly(signal, work, fail) {
  let running = new AbortController();
  const run = async () => {
    running.abort();
    running = new AbortController();
    const own = AbortSignal.any([signal, running.signal]);
    await work(own).catch((error) => own.aborted || fail(error));
  };
  return Object.assign(run, { cancel: () => running.abort() });
}
