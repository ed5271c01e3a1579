/** The tables that the caller has given a `Rowless`. */
import { nameKey } from "../plan/types.ts";
import type { ArrowTable } from "../storage/arrow-types.ts";
import type { TableSource } from "./options.ts";

type Stored = string | ArrowTable;

const isObjects = (source: TableSource): source is readonly object[] => Array.isArray(source);

/** Objects become an Arrow table. Arrow loads only for that. */
export async function storedForm(name: string, source: TableSource): Promise<Stored> {
  return isObjects(source) ? (await import("../session/objects.ts")).tableOfObjects(name, source) : source;
}

export class AttachedTables {
  #all: (() => Promise<[string, Stored][]>) | [string, Stored][];

  constructor(sources: readonly [string, TableSource][]) {
    let converted: Promise<[string, Stored][]> | undefined;
    this.#all = () => {
      converted ??= Promise.all(
        sources.map(async ([name, source]): Promise<[string, Stored]> => [name, await storedForm(name, source)]),
      );
      return converted;
    };
  }

  async all(): Promise<[string, Stored][]> {
    const first = typeof this.#all === "function" && (await this.#all());
    if (typeof this.#all === "function") this.#all = first || [];
    return this.#all;
  }

  async replace(name: string, table: Stored): Promise<void> {
    await this.all();
    const others = (this.#all as [string, Stored][]).filter(([known]) => nameKey(known) !== nameKey(name));
    this.#all = [...others, [name, table]];
  }
}
