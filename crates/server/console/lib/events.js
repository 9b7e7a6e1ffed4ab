// Reads server-sent events. The browser's own `EventSource` cannot send the session's key.

import { ApiError, request } from "./api.js";

/**
 * Calls `hear` for each event, whose data is one line of JSON. It resolves when the server ends the stream.
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {(name: string, data: any) => void} hear
 */
export async function readEvents(path, signal, hear) {
  const { body } = await request("GET", path, { signal });
  const reader = /** @type {NonNullable<typeof body>} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read().catch(() => {
      throw new ApiError("unreachable", "The connection to Wayhold has broken. Check that it is still running.");
    });
    if (done) return;
    const events = (unfinished + value).split("\n\n");
    unfinished = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: ?(.*?)\ndata: ?(.*)$/s.exec(event) ?? [];
      if (name && data && !signal.aborted) hear(name, JSON.parse(data));
    }
  }
}
