// Numbers, times and the game's names, as people read them.

const numbers = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31_557_600],
  ["month", 2_629_800],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/** @param {number} value */
export const number = (value) => numbers.format(value);

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} time */
export const dateAndTime = (time) => dates.format(new Date(time));

/** @param {number} time */
export const timeOfDay = (time) => new Date(time).toLocaleTimeString();

/** @param {string} time */
export function ago(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

/** @param {number | null} seconds */
export const milliseconds = (seconds) => (seconds === null ? "–" : `${number(seconds * 1000)} ms`);

/** @param {Position | null} position @returns {position is Point} */
export const isPoint = (position) => position !== null && [position.x, position.y, position.z].every(Number.isFinite);

/** Those of the block that it is in. @param {Position | null} position */
export function coordinates(position) {
  if (!position) return "spawn";
  return [position.x, position.y, position.z].map((it) => (it === null ? "NaN" : Math.floor(it))).join(", ");
}

/** @param {Place} place */
export const place = ({ world, position }) => `${world ?? "default world"} (${coordinates(position)})`;

/** @param {Place} where @param {string | null | undefined} server */
export const placeOn = (where, server) => (server ? `${place(where)} on ${server}` : place(where));

/** Worlds and servers are named in any letter case. @param {string | null} [one] @param {string | null} [other] */
export const isSameName = (one, other) => one?.toLowerCase() === other?.toLowerCase();

/** @param {{name: string | null, uuid: string}} player */
export const nameOf = ({ name, uuid }) => name || `Player ${uuid.slice(0, 4)}…`;

/** The server's messages are written to follow a colon. @param {string} text */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The same text always gets the same hue. @param {string} text */
export const hue = (text) => [...text].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0) * 47) % 360, 7);
