/** A request that the fleet turns down. `overloaded` passes by itself; the others do not. */
export class FleetError extends Error {
  override readonly name = "FleetError";

  constructor(
    readonly code: "not_found" | "conflict" | "overloaded",
    message: string,
  ) {
    super(message);
  }
}

export function noSuchAgent(name: string): FleetError {
  return new FleetError("not_found", `There is no agent "${name}".`);
}
