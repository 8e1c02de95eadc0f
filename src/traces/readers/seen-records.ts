/** Remembers the latest keys, at least `capacity` of them and at most twice that. */
export class SeenRecords {
  private recent = new Set<string>();
  private older = new Set<string>();

  constructor(private readonly capacity = 250_000) {}

  has(key: string): boolean {
    return this.recent.has(key) || this.older.has(key);
  }

  /** True the first time that it is given a key. */
  isNew(key: string): boolean {
    if (this.has(key)) return false;
    if (this.recent.size >= this.capacity) {
      this.older = this.recent;
      this.recent = new Set();
    }
    this.recent.add(key);
    return true;
  }

  keys(): string[] {
    return [...this.older, ...this.recent];
  }
}
