import type { IngestAnswer } from "./api.js";

/** Which agents the server has paused, and how to ask it about them with no more than an ingest token. */
export class PauseWatch {
  /** By agent: the id of an event that the server has. */
  private readonly paused = new Map<string, string>();

  get isWatching(): boolean {
    return this.paused.size > 0;
  }

  /** For a pause that was learnt of earlier. The server stores the first heartbeat with this id, and no other. */
  assume(agent: string): void {
    if (!this.paused.has(agent)) this.paused.set(agent, "telltale-pause-watch");
  }

  /** Heartbeats under ids that the server has already: it stores nothing, and still answers with the agents' states. */
  probes(): string[] {
    return [...this.paused].map(([agent, id]) => JSON.stringify({ type: "heartbeat", agent, id }));
  }

  /** `delivered` are the events that the answer acknowledges. Gives the agents whose state has changed. */
  note(agents: IngestAnswer["agents"], delivered: readonly { agent: string; id: string }[]): IngestAnswer["agents"] {
    const changes = Object.entries(agents).filter(([agent, { state }]) => {
      if (state === "running") return this.paused.delete(agent);
      const known = delivered.findLast((event) => event.agent === agent);
      if (state !== "suspended" || known === undefined) return false;
      const isNews = !this.paused.has(agent);
      this.paused.set(agent, known.id);
      return isNews;
    });
    return Object.fromEntries(changes);
  }
}
