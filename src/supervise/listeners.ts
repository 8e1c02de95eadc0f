type Listener = (data: never) => unknown;

/** Listeners by event type. An error in a listener goes to `onError`, never to the emitter. */
export class Listeners {
  private readonly byType = new Map<string, Set<Listener>>();

  on(type: string, listener: Listener): () => void {
    const listeners = this.byType.get(type) ?? new Set();
    this.byType.set(type, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  emit(type: string, data: object, onError: (error: unknown) => void): void {
    for (const listener of [...(this.byType.get(type) ?? [])]) (async () => listener(data as never))().catch(onError);
  }
}
