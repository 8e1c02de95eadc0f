/** The new revision of each agent that was saved, and undefined for each that was deleted. */
export type Revisions = Map<string, string | undefined>;

type Listener = (agents: readonly string[]) => void;

/** Tells listeners which agents have changed. Each database extends it with its own way to hear of other processes. */
export class AgentWatcher {
  private readonly subscriptions = new Set<{ listener: Listener }>();
  private readonly known: Revisions = new Map();

  subscribe(listener: Listener): () => void {
    const subscription = { listener };
    this.subscriptions.add(subscription);
    return () => void this.subscriptions.delete(subscription);
  }

  /** Takes the changes of a transaction that this process has committed. */
  committed(changes: Revisions): void {
    this.announce(changes);
  }

  /** What differs between all the stored agents and those that listeners have been told of. */
  protected changesIn(stored: Revisions): Revisions {
    const names = [...this.known.keys(), ...stored.keys()];
    return this.unannounced(new Map(names.map((name) => [name, stored.get(name)])));
  }

  protected unannounced(changes: Revisions): Revisions {
    return new Map([...changes].filter(([name, revision]) => this.known.get(name) !== revision));
  }

  protected announce(changes: Revisions): void {
    if (changes.size === 0) return;
    for (const [name, revision] of changes) {
      if (revision === undefined) this.known.delete(name);
      else this.known.set(name, revision);
    }
    for (const { listener } of [...this.subscriptions]) {
      try {
        listener([...changes.keys()]);
      } catch (error) {
        // Throwing would tell the caller of the transaction that it had failed, though it has committed.
        process.emitWarning(`A listener to the store failed: ${String(error)}`);
      }
    }
  }
}
