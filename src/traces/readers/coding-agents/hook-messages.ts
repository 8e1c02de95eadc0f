// Telltale's hooks write to the model through the client, so their messages appear in its transcript.

/** Opens the message that sends an agent back to work after a false claim. */
export const CHALLENGE = "Telltale checked your reply against what you ran.";

/** Added to a stop where the client cannot end the turn. */
export const AFTER_STOP = "Every further call is denied.";

/** The guard's stop, if a hook's message holds one. */
export function stopIn(message: unknown): string | undefined {
  const start = typeof message === "string" ? message.indexOf("Telltale stopped this run.") : -1;
  return start === -1 ? undefined : String(message).slice(start).split(` ${AFTER_STOP}`, 1)[0];
}
