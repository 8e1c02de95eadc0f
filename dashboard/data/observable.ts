import { useLayoutEffect, useState } from "preact/hooks";

/** A value that lives outside the components which show it. */
export class Observable<Value> {
  private readonly listeners = new Set<(value: Value) => void>();

  constructor(private current: Value) {}

  get value(): Value {
    return this.current;
  }

  set(value: Value): void {
    if (Object.is(value, this.current)) return;
    this.current = value;
    for (const listener of [...this.listeners]) listener(value);
  }

  /** Returns the function that ends it. */
  subscribe(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useObservable<Value>(observable: Observable<Value>): Value {
  const [, setSeen] = useState(observable.value);
  useLayoutEffect(() => {
    setSeen(observable.value);
    return observable.subscribe(setSeen);
  }, [observable]);
  return observable.value;
}
