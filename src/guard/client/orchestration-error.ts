/**
 * Whatever went wrong with a request. Its message says what to do, and never holds the token.
 *
 * `code` is the server's, such as `not_found` or `unauthorized`, or one of the client's own: `unreachable`, `timeout`,
 * `aborted`, `redirect`, `invalid_answer` and `invalid_argument`.
 */
export class OrchestrationError extends Error {
  override readonly name = "OrchestrationError";

  constructor(
    message: string,
    readonly code: string,
    /** The HTTP status, or 0 if no answer came. */
    readonly status = 0,
    /** How long the server asked the client to wait. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  /** Whether the same request may succeed later without anyone changing anything. */
  get isTransient(): boolean {
    const { code, status } = this;
    return code === "unreachable" || code === "timeout" || status === 408 || status === 429 || status >= 500;
  }
}
