/** What a log's actions add up to. */
import type { Action, Add, FileAction, Metadata, Protocol, Transaction } from "./actions.ts";
import { decodedPath } from "./paths.ts";

/** A file with another deletion vector is another logical file. */
function keyOf({ path, deletionVector: vector }: FileAction): string {
  const name = decodedPath(path);
  return vector ? `${name}\0${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ""}` : name;
}

export class Replay {
  version = -1;
  protocol: Protocol | undefined;
  metadata: Metadata | undefined;
  /** The greatest `modificationTime` that has been seen. */
  latestTime = 0;
  readonly #added = new Map<string, Add>();
  readonly #removed = new Map<string, FileAction>();
  readonly #transactions = new Map<string, Transaction>();
  #withDeletions = 0;
  #files: readonly Add[] | undefined;

  apply(version: number, actions: readonly Action[]): void {
    for (const { protocol, metaData, add, remove, txn } of actions) {
      if (protocol) this.protocol = protocol;
      if (metaData) this.metadata = metaData;
      if (txn) this.#transactions.set(txn.appId, txn);
      if (remove) this.#removed.set(this.#forget(remove), remove);
      if (!add) continue;
      this.#added.set(this.#forget(add), add);
      if (add.deletionVector) this.#withDeletions++;
      this.latestTime = Math.max(this.latestTime, add.modificationTime);
    }
    this.version = version;
  }

  #forget(file: FileAction): string {
    const key = keyOf(file);
    if (this.#added.delete(key) && file.deletionVector) this.#withDeletions--;
    this.#removed.delete(key);
    this.#files = undefined;
    return key;
  }

  get fileCount(): number {
    return this.#added.size;
  }

  get hasDeletions(): boolean {
    return this.#withDeletions > 0;
  }

  /** The live files in the order of their fragment ids. It is the same array until they change. */
  get files(): readonly Add[] {
    this.#files ??= [...this.#added.values()].sort(
      (a, b) => a.modificationTime - b.modificationTime || (a.path < b.path ? -1 : 1),
    );
    return this.#files;
  }

  /** The fewest actions that give this state. */
  actions(): Action[] {
    return [
      { protocol: this.protocol },
      { metaData: this.metadata },
      ...Array.from(this.#transactions.values(), (txn) => ({ txn })),
      ...Array.from(this.#added.values(), (add) => ({ add: { ...add, dataChange: false } })),
      ...Array.from(this.#removed.values(), (remove) => ({ remove: { ...remove, dataChange: false } })),
    ];
  }
}

/** A replay that has reached a table. It moves on with its log, so read what you need of it before you next wait. */
export type State = Replay & { readonly protocol: Protocol; readonly metadata: Metadata };
