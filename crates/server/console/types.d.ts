// The parts of the API's answers that the console reads, and what its views are handed.

type Position = { x: number | null; y: number | null; z: number | null };
type Point = { x: number; y: number; z: number };
type Place = { world: string | null; position: Position | null };
type NamedPlace = Place & { name: string; world: string; server: string | null; owner?: "bed" | "teleporter" };
type World = { name: string; default: boolean; here: boolean; spawns: Point[] };

type Entry = Place & {
  uuid: string;
  name: string | null;
  server: string | null;
  revision: number;
  time: string;
  unreadable?: string;
  notices?: string[];
  problems?: string[];
  count?: number;
};
type Occupants = {
  online: Entry[];
  online_count: number;
  offline: Entry[];
  more_offline: boolean;
  other_servers: string[];
};
type PlayersPage = { players: Entry[]; next: string | null };

type Stack = {
  container: string;
  slot: number;
  id: string;
  quantity: number;
  durability: number;
  max_durability: number;
  contents?: Stack[];
};
type Pending = { id: string; reason: string; by: string; status: ChangeReport["status"]; message: string };
type Profile = Entry & {
  place_server: string | null;
  game_mode: string | null;
  dead: boolean;
  containers: { container: string; capacity: number }[];
  items: Stack[];
  pending: Pending[];
};

type Revision = { revision: number; time: string; reason: string; by: string; removed: boolean; pinned: boolean };
type Moment = Revision &
  Place & { place_server: string | null; hints: string[]; items: number; stacks: number; lost: number; gained: number };
type Differences = {
  items: { id: string; before: number; after: number }[];
  moved: { from: Place; to: Place } | null;
  events: string[];
  values: { path: string; before: unknown; after: unknown }[];
  more_values: number;
  /** Between two saves: which chests the lost items are probably in. */
  hints?: string[];
};
type ChangeReport = {
  status: "changed" | "unchanged" | "removed" | "refused" | "conflict" | "waiting" | "queued" | "overwritten";
  uuid: string;
  repeated: boolean;
  name: string | null;
  message: string;
  differences: Differences;
  warnings: string[];
  id: string | null;
  undoable: boolean;
  based_on: number | null;
  server: string | null;
};

type ItemInfo = { id: string; name: string; icon: boolean };
type Bounds = { min_x: number; min_z: number; max_x: number; max_z: number };
type Terrain = { readable: boolean; reason: string | null; bounds: Bounds | null; version: string };
type Chest = { world: string; position: Point; block: string; items: { id: string; quantity: number }[] };
type ChestList = { chests: Chest[]; unchecked: string[]; complete: boolean };

type Problem = { uuid: string | null; name: string | null; problem: string; fix: string; repairable: boolean };
type Server = {
  name: string;
  alive: boolean;
  drained: boolean;
  players: number;
  last_heartbeat: string;
  info: {
    stock?: boolean;
    address?: [string, number] | null;
    worlds?: string[] | null;
    build?: string;
    abilities?: string[];
    abilities_off?: Record<string, string>;
  } | null;
};
type Crash = { run: string; name: string; last_heartbeat: string };
type Times = { count: number; seconds: number; p99_seconds: number | null };
type Counters = {
  players: number;
  worlds: number;
  ticks: Times;
  saves: Times;
  save_failures: number;
  leases_lost: number;
  teleports: Record<"arrived" | "unconfirmed" | "handed_over" | "failed", number>;
};
type Status = {
  version: string;
  role: "operator" | "read_only";
  name: string;
  server: string | null;
  time_zone: string;
  stored_players: number | null;
  stock_server: boolean | null;
  counters: Counters | null;
};

type Query = Record<string, string | number | boolean | null | undefined>;
type Child = Node | string | number | null | undefined | false | Child[];

/** A dialog's fields, by name. */
type Form = Record<string, string>;
/** Enough of a player to change them. */
type Who = { uuid: string; name: string | null; server?: string | null; place_server?: string | null };
/** What a step of the browser's history remembers. */
type Visited = { scroll?: number; focus?: string; cursors?: string[] };
type Freshness = { isLive: boolean; asOf: number; cause: unknown };

/** Shows a route's answer now and whenever it changes. `refused` gets an error such as `not_found`. */
type Feed = (
  path: string,
  query: Query,
  show: (answer: any) => void,
  refused?: (error: unknown) => void,
) => Promise<unknown>;

/** One visit to a view. `lib/live.js` explains how it stays current. */
type Page = {
  /** What follows the view's name in the address. */
  path: string[];
  query: URLSearchParams;
  status: Status;
  mayChange: boolean;
  /** Fires when the visit ends. */
  signal: AbortSignal;
  /** Reads once. It is for what cannot change, and for use within `derive` and `repeat`. */
  get(path: string, parameters?: Query): Promise<any>;
  /** Fails if the first answer cannot be shown. */
  follow: Feed;
  /** For a route that changes during the visit, as a search does. It never fails: the page is called out of date. */
  feed(): Feed;
  derive(load: (isExpired: boolean) => Promise<unknown>): (key: unknown) => Promise<void>;
  repeat(sweep: () => Promise<unknown>, fail: (error: unknown) => void): () => void;
  scrollToTop(): void;
  reload(): void;
};

/** One tab of a player's page. `show` is told the player as they are now, at the start and whenever that changes. */
type Tab = { content: Child; show(now: Profile): unknown };
