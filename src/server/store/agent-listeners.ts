import type { AgentListener } from "./database.js";

export function tellListeners(subscriptions: Iterable<{ listener: AgentListener }>, agents: readonly string[]): void {
  for (const { listener } of [...subscriptions]) {
    try {
      listener(agents);
    } catch (error) {
      // The commit stands, so its caller must not be told of a failure.
      process.emitWarning(`A listener to the store failed: ${String(error)}`);
    }
  }
}
