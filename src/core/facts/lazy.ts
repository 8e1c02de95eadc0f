/** Puts off making a table or a pattern until its first use. A hook starts afresh for each call, and needs few of them. */
export function lazy<Value extends object>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}
