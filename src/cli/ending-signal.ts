/** Supervised programs have their own process groups, so they would outlive a terminal's SIGHUP. */
const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** From now on, only a signal ends a server, and in good order. Resolves with its name. */
export function endingSignal(): Promise<string> {
  // A log reader that goes away must not take the server with it.
  process.stdout.removeAllListeners("error").on("error", () => undefined);
  // They stay: under npm, one Ctrl-C arrives twice.
  return new Promise((resolve) => {
    for (const name of ENDING_SIGNALS) process.on(name, resolve);
  });
}
