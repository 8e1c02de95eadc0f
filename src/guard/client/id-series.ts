/** Generates unique ids that sort in the order of creation. A store indexes them far faster than random ones. */
export function idSeries(prefix: string = crypto.randomUUID()): () => string {
  let count = 0;
  return () => `${prefix}-${(count++).toString(36).padStart(6, "0")}`;
}
