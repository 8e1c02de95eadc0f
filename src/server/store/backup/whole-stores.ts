import { kindOf } from "../location.js";
import type { FrozenStore, SeizedStore } from "./whole-store.js";

/** The two ways to a store as a whole. Neither migrates it, and `read` changes nothing and holds up no server. */
interface WholeStores {
  read<Result>(location: string, work: (store: FrozenStore) => Promise<Result>): Promise<Result>;
  rewrite<Result>(location: string, work: (store: SeizedStore) => Promise<Result>): Promise<Result>;
}

export function wholeStoresLike(location: string): Promise<WholeStores> {
  return kindOf(location) === "sqlite" ? import("./whole-sqlite.js") : import("./whole-postgres.js");
}
