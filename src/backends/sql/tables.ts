/** A plan's tables and masks, made ready for an engine to read. Each engine says how it opens files. */

import type { Batch } from "../../columnar/vector.ts";
import { fixedVector, wordsOf } from "../../columnar/vector.ts";
import type { Parameter } from "../../expr/expr.ts";
import type { MaskSet } from "../../expr/masks.ts";
import { BIGINT, unconstrained, type Value } from "../../expr/types.ts";
import type { Offsets } from "../../mask/address-set.ts";
import { countOf } from "../../mask/address-set.ts";
import type { Scan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { mayPassBeforeRun } from "../../runtime/scan/prune.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Inputs } from "../backend.ts";
import { type Upload, uploadBitmap } from "./bitmaps.ts";
import type { AddressBitmap, AddressNeed, Source, Sources } from "./sources.ts";

async function* rowsWithAddresses(fragments: readonly Fragment[], fields: readonly number[]): AsyncGenerator<Batch> {
  for (const fragment of fragments) {
    for (const group of await fragment.rowGroups()) {
      const { offset, length } = group;
      const addresses = new BigInt64Array(length);
      const words = wordsOf(addresses).fill(fragment.id);
      for (let row = 0; row < length; row++) words[2 * row] = offset + row;
      yield { length, columns: [...(await group.read(fields)), fixedVector(BIGINT, addresses, null)] };
    }
  }
}

export abstract class TableSources implements Sources {
  protected readonly inputs: Inputs;
  readonly #upload: Upload;
  readonly #read = new Map<string, Source>();
  readonly #sets = new Map<MaskSet, AddressBitmap & { readonly selects: boolean }>();

  constructor(inputs: Inputs, upload: Upload) {
    this.inputs = inputs;
    this.#upload = upload;
  }

  /** The select list that turns the lists `block` and `bits` into a row for each word. */
  protected abstract readonly unnested: string;

  abstract parameter(parameter: Parameter): string;

  /** Reads a table that has no snapshot by its name in the engine. */
  protected abstract named(table: TableDefinition, fields: readonly number[], need: AddressNeed): Promise<Source>;

  /** Returns undefined if the engine cannot read the fragments' files. rowless then uploads their rows. */
  protected abstract files(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    needsAddresses: boolean,
  ): Promise<Source | undefined>;

  parameterValue(parameter: Parameter): Value | undefined {
    return this.inputs.parameter(parameter);
  }

  async bits(named: MaskSet): Promise<AddressBitmap & { readonly selects: boolean }> {
    const { mode, set } = this.inputs.masks.partsOf(named);
    const bits = this.#sets.get(named) ?? {
      ...(await uploadBitmap(set, this.#upload, this.unnested)),
      selects: mode === "allow",
    };
    this.#sets.set(named, bits);
    return bits;
  }

  async read({ table, mask, refine }: Scan, fields: readonly number[], need: AddressNeed): Promise<Source | null> {
    const { snapshots, masks, parameter } = this.inputs;
    const all = snapshots.get(table)?.fragments;
    if (!all) return this.named(table, fields, need);
    const mayPass = mayPassBeforeRun({ refine, table }, parameter);
    const fragments = all.filter((it) => (!mask || countOf(masks.offsets(mask, it.id)) > 0) && mayPass(it));
    if (fragments.length === 0) return null;
    // A plan may scan one table many times, and each source may cost a round trip.
    const key = JSON.stringify([
      table.name,
      table.asOf?.version,
      fields,
      need === "unused",
      fragments.map(({ id }) => id),
    ]);
    const source = this.#read.get(key) ?? (await this.#sourceOf(table, fields, fragments, need));
    this.#read.set(key, source);
    return source;
  }

  async #sourceOf(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    need: AddressNeed,
  ): Promise<Source> {
    const deletions: [number, Offsets][] = [];
    for (const fragment of fragments) {
      const offsets = await fragment.deleted();
      if (offsets) deletions.push([fragment.id, offsets]);
    }
    const source =
      (await this.files(table, fields, fragments, need !== "unused" || deletions.length > 0)) ??
      (await this.#rows(table, fields, fragments));
    return deletions.length === 0
      ? source
      : { ...source, deleted: await uploadBitmap(deletions, this.#upload, this.unnested) };
  }

  async #rows(table: TableDefinition, fields: readonly number[], fragments: readonly Fragment[]): Promise<Source> {
    const columns = fields.map((field) => ({ name: `_f${field}`, type: unconstrained(table.fields[field].type) }));
    const relation = await this.#upload(
      [...columns, { name: "_address", type: BIGINT }],
      rowsWithAddresses(fragments, fields),
    );
    return { sql: `SELECT * FROM ${relation}`, isAddressed: true };
  }
}
