import type { IngestAnswer } from "./api.js";

/** Tracks which agents the server has paused, and polls their state with only an ingest token. */
export class PauseWatch {
  /** For each paused agent, the id of an event that the server already has. */
  private readonly paused = new Map<string, string>();

  get isWatching(): boolean {
    return this.paused.size > 0;
  }

  /** Watches a pause that is already known. The probe's id is fixed, so the server stores its heartbeat only once. */
  assume(agent: string): void {
    if (!this.paused.has(agent)) this.paused.set(agent, "telltale-pause-watch");
  }

  /**
   * Heartbeats with ids that the server already has. It drops them as duplicates, but still answers with the states.
   */
  probes(): string[] {
    return [...this.paused].map(([agent, id]) => JSON.stringify({ type: "heartbeat", agent, id }));
  }

  /** Returns the agents whose state has changed. `delivered` are the events that the answer acknowledges. */
  note(agents: IngestAnswer["agents"], delivered: readonly { agent: string; id: string }[]): IngestAnswer["agents"] {
    const changes = Object.entries(agents).filter(([agent, { state }]) => {
      if (state === "running") return this.paused.delete(agent);
      const known = delivered.findLast((event) => event.agent === agent);
      if (state !== "suspended" || known === undefined) return false;
      const isNew = !this.paused.has(agent);
      this.paused.set(agent, known.id);
      return isNew;
    });
    return Object.fromEntries(changes);
  }
}
