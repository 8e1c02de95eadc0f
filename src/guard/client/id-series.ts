/** Unique ids that sort in the order of their making. A store's index takes them far faster than random ones. */
export function idSeries(prefix: string = crypto.randomUUID()): () => string {
  let count = 0;
  return () => `${prefix}-${(count++).toString(36).padStart(6, "0")}`;
}
