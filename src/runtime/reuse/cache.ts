/** What one query leaves for the next: masks, the results of subqueries, and maps from keys to rows. */

/** An entry's key and its place in the map. */
const ENTRY_BYTES = 300;

export class MaskCache {
  /** The least recently used first. */
  readonly #entries = new Map<string, { readonly value: unknown; readonly bytes: number }>();
  #bytes = 0;

  constructor(readonly budget: () => number) {}

  /** Each kind of value has a prefix of its own in the key. */
  get<Value>(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value as Value;
  }

  /** A value that would take over half of the budget is not kept. */
  set(key: string, value: unknown, size: number): void {
    const bytes = size + ENTRY_BYTES;
    const budget = this.budget();
    this.#forget(key);
    if (2 * bytes > budget) return;
    this.#entries.set(key, { value, bytes });
    this.#bytes += bytes;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= budget) break;
      this.#forget(oldest);
    }
  }

  #forget(key: string): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0;
    this.#entries.delete(key);
  }
}
