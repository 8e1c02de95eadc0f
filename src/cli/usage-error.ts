/** A mistake that the user can mend. It is shown as one message, and the exit code is 2. */
export class UsageError extends Error {}

export const EXIT = { clean: 0, findings: 1, trouble: 2 } as const;
