import { once } from "node:events";
import type { Writable } from "node:stream";
import { formatTime } from "../../core/events/time.js";
import type { Store } from "../store/store.js";

const PAGE = 100;

/**
 * One client's server-sent events. The stream reads the store from its own position, and only as fast as the client
 * reads, so a slow client buffers one page at most and misses nothing.
 */
export class NoticeStream {
  private readonly changed = new Set<string>();
  private isSending = false;
  private isBehind = false;

  constructor(
    private readonly store: Pick<Store, "noticesAfter">,
    private readonly client: Writable,
    private seq: number,
    /** A client that takes nothing for this long is dropped. */
    private readonly stallTimeoutMs: number,
  ) {}

  /** Sends the notices that the client has not had, and then the names of the agents that changed. */
  async wake(agents: Iterable<string> = []): Promise<void> {
    for (const agent of agents) this.changed.add(agent);
    this.isBehind = true;
    if (this.isSending) return;
    this.isSending = true;
    try {
      while (this.isBehind && this.isOpen) await this.sendPage();
    } catch {
      // The client or the store has failed. The client will reconnect with its last id.
      this.client.destroy();
    } finally {
      this.isSending = false;
    }
  }

  /** Proxies close a connection that is silent. */
  keepAlive(): void {
    if (this.isOpen && !this.client.writableNeedDrain) this.client.write(": keep-alive\n\n");
  }

  end(): void {
    if (this.client.writableNeedDrain) this.client.destroy();
    else this.client.end();
  }

  private get isOpen(): boolean {
    return !this.client.destroyed && !this.client.writableEnded;
  }

  private async sendPage(): Promise<void> {
    this.isBehind = false;
    const notices = await this.store.noticesAfter(this.seq, PAGE);
    let text = "";
    for (const { seq, id, type, agent, severity, createdAt, data, isWithheld } of notices) {
      this.seq = seq;
      if (isWithheld) continue;
      text += `id: ${seq}\n${event(type, { id, type, agent, severity, time: formatTime(createdAt), data })}`;
    }
    // A short page may have ended for its size, so only an empty one shows that the client has had everything.
    if (notices.length > 0) this.isBehind = true;
    else if (this.changed.size > 0) {
      text += event("agents", { agents: [...this.changed].sort() });
      this.changed.clear();
    }
    if (text !== "" && this.isOpen && !this.client.write(text)) {
      await once(this.client, "drain", { signal: AbortSignal.timeout(this.stallTimeoutMs) });
    }
    // A store that answers at once would otherwise keep requests waiting while a client catches up.
    if (this.isBehind) await new Promise((resolve) => setImmediate(resolve));
  }
}

function event(type: string, data: object): string {
  return `event: ${type}\ndata: ${JSON.stringify(data)}\n\n`;
}
