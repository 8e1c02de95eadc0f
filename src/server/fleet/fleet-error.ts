/** A request that the fleet turns down. Only `overloaded` is worth trying again. */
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
