/** A process or a runtime has refused a request. */
export class ProcessError extends Error {
  override readonly name = "ProcessError";

  constructor(
    readonly code:
      | "illegal_transition"
      | "queue_full"
      | "bad_trigger"
      | "conflict"
      | "not_found"
      | "cannot_start"
      | "unavailable",
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
