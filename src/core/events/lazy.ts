/** Makes a value at its first use. A hook's process lives for one event, which needs few of the patterns and tables. */
export function lazy<Value extends object>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => {
    value ??= make();
    return value;
  };
}
