import { kindOf } from "../location.js";
import type { StoreAccess } from "./store-access.js";

/** Loads only the driver that the location needs. */
export function loadAccess(location: string): Promise<StoreAccess> {
  return kindOf(location) === "sqlite" ? import("./sqlite-access.js") : import("./postgres-access.js");
}
