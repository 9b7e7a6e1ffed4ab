// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const SHAPES = {
  players:
    "M9 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7M2.5 20c0-3.5 3-5.5 6.5-5.5s6.5 2 6.5 5.5M16 4.3a3.5 3.5 0 0 1 0 6.4M18.5 15c1.8.8 3 2.5 3 5",
  search: "M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13M15.5 15.5 20 20",
  map: "M3 6.5 9 4l6 2.5L21 4v13.5L15 20l-6-2.5L3 20zM9 4v13.5M15 6.5V20",
  servers: "M4 4h16v6.5H4zM4 13.5h16V20H4zM7.5 7.25h.1M7.5 16.75h.1",
  warning: "M12 4 2.5 20h19zM12 10v4.5M12 17.2v.1",
  info: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M12 11v5.5M12 7.8v.1",
  bookmark: "M7 4h10v16l-5-4-5 4z",
  chest: "M4 19V9l2-4h12l2 4v10zM4 11h16M12 9.5v4",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  leave: "M10 4H5v16h5M10 12h10M16.5 8.5 20 12l-3.5 3.5",
  chat: "M4 5h16v11H10l-4.5 4v-4H4z",
  pin: "M12 21s7-6 7-11a7 7 0 0 0-14 0c0 5 7 11 7 11M12 12.5a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5",
  home: "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
  flag: "M6 21V4h12l-3 4 3 4H6",
  gift: "M4 9h16v4H4zM5.5 13v7h13v-7M12 9v11M12 9C8 9 6 4 9 4s3 5 3 5 0-5 3-5 1 5-3 5",
  undo: "M4 5v5h5M4.5 10A8 8 0 1 1 4 14",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  upload: "M12 16V5M7.5 9 12 4.5 16.5 9M5 20h14",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  cube: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  leaf: "M5 19C3 9 10 4 20 4c0 10-5 17-15 15zM3.5 20.5 14 10",
  sword: "M20 4v4.5l-9 9L6.5 13l9-9zM5 11.5l7.5 7.5M8.5 15.5 4 20",
  pickaxe: "M4 20 16 8M7 4c7-1 14 6 13 13-2-6-7-11-13-13z",
  shield: "M12 3l7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6z",
  flask: "M9 3h6M10 3v6l-5 9.5L6 21h12l1-2.5L14 9V3M7 15h10",
  apple: "M12 8C6 4 2 11 6 18c2 3.5 4 2.5 6 2 2 .5 4 1.5 6-2 4-7 0-14-6-10zM12 8c0-2 1-4 3-5",
  gem: "M7 4h10l4 6-9 11-9-11zM3 10h18M9 10l3 11 3-11",
  ingot: "M3 17l2.5-6L15 6.5l4 2 2 5L9 20zM5.5 11 9.5 13.5 19 8.5M9.5 13.5 9 20",
  planks: "M4 5h16v14H4zM4 9.7h16M4 14.3h16M10 5v4.7M15 9.7v4.6M8 14.3V19",
  chair: "M7 21V3h10v18M5 14h14M7 8h10",
};

/** @typedef {keyof typeof SHAPES} IconName */

/** @param {IconName} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: SHAPES[name] }));
}
