/** Where tables keep their rows, so that two names for the same rows are known as such. */

import type { ArrowTable } from "../../columnar/arrow/types.ts";
import { nameKey } from "../../expr/types.ts";
import type { TableFormat } from "../../plan/formats.ts";
import { optionsKey, type TextOptions } from "../../plan/text-options.ts";
import type { Footprint } from "../../storage/tables/overlap.ts";
import { hostOf } from "../host.ts";
import type { Settings } from "../settings.ts";

/** A table, or one that is about to be declared. Its format is absent until its schema has been read. */
export interface DataSource {
  readonly name: string;
  readonly location: string | null;
  readonly format?: TableFormat;
  readonly options?: TextOptions | undefined;
  readonly startsEmpty?: boolean;
}

/** Compares the data of tables. It caches each location, so an instance serves only one compilation. */
export class DataSources {
  readonly #settings: Settings;
  readonly #footprints = new Map<string, Promise<Footprint>>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  /** Whether any row could be in both. */
  async overlap(a: DataSource, b: DataSource): Promise<boolean> {
    if (this.areSame(a, b)) return true;
    if (a.location !== null && b.location !== null)
      return hostOf(this.#settings, a.location).overlap(
        await this.#footprint(a.location, a.format),
        await this.#footprint(b.location, b.format),
      );
    const [ours, theirs] = [this.#supplied(a), this.#supplied(b)];
    return (
      typeof ours === "object" &&
      typeof theirs === "object" &&
      hostOf(this.#settings, a.name).sharesMemory(ours, theirs)
    );
  }

  /** Whether both have the same rows at the same addresses. */
  areSame(a: DataSource, b: DataSource): boolean {
    if (a.location !== null || b.location !== null)
      return (
        a.location === b.location &&
        optionsKey(a.options) === optionsKey(b.options) &&
        (!a.format || !b.format || a.format === b.format)
      );
    const originOf = (source: DataSource): unknown =>
      this.#supplied(source) && (this.#settings.origins?.get(nameKey(source.name)) ?? this.#supplied(source));
    return originOf(a) !== undefined && originOf(a) === originOf(b);
  }

  #supplied({ name, startsEmpty }: DataSource): string | ArrowTable | undefined {
    if (startsEmpty) return undefined;
    return Array.from(this.#settings.tables ?? []).find(([given]) => nameKey(given) === nameKey(name))?.[1];
  }

  #footprint(location: string, format: TableFormat | undefined): Promise<Footprint> {
    const { footprintOf, formatAt } = hostOf(this.#settings, location);
    const key = `${format} ${location}`;
    const found = async (): Promise<Footprint> =>
      footprintOf(location, format ?? (await formatAt(location).catch((): TableFormat => "parquet")));
    const footprint = this.#footprints.get(key) ?? found();
    this.#footprints.set(key, footprint);
    return footprint;
  }
}
