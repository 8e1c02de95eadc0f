import { excerpt } from "../../core/events/excerpt.js";

/** A request that the fleet turns down. Only `overloaded` is worth trying again. */
export class FleetError extends Error {
  override readonly name = "FleetError";

  constructor(
    readonly code: "bad_request" | "not_found" | "conflict" | "key_reused" | "overloaded",
    message: string,
  ) {
    super(message);
  }
}

export function noSuchIncident(id: string): FleetError {
  return new FleetError("not_found", `There is no incident "${excerpt(id, 100)}".`);
}

export function noSuchAgent(name: string): FleetError {
  return new FleetError("not_found", `There is no agent "${name}".`);
}
