/** A plan's tables and masks, made ready for Spark to read. */

import { type Batch, fixedVector, wordsOf } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { countOf, type Offsets } from "../../mask/address-set.ts";
import type { Parameter } from "../../plan/expr.ts";
import { findExpr } from "../../plan/expr-tree.ts";
import { isRemote } from "../../plan/formats.ts";
import type { MaskSet } from "../../plan/masks.ts";
import type { Scan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Value } from "../../plan/types.ts";
import { BIGINT, unconstrained } from "../../plan/types.ts";
import { prunerOf } from "../../runtime/scan/prune.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Inputs } from "../backend.ts";
import { balanced } from "../sql/chain.ts";
import type { AddressNeed, Bits, Source, Sources } from "../sql/sources.ts";
import { bitsOf, type Upload } from "./bits.ts";
import { addressed, constantFields, isReadable, LOCATED, shadowsMetadata, spellingsOf } from "./files.ts";
import { castTo, literalOf, quoted, stringOf } from "./sql/text.ts";

/** How data gets to Spark: over a connection, or as text. */
export interface Transport {
  readonly ship: Upload;
  /** Up to this many files are each opened alone, which spares a join on the path of every row. */
  readonly mostApart: number;
  /** A relation over the table's files at `paths`, or over all of it, with a column `_fN` for each field and then the items. */
  open(
    table: TableDefinition,
    paths: readonly string[] | null,
    fields: readonly number[],
    items: readonly string[],
  ): Promise<string>;
}

async function* rowsWithAddresses(fragments: readonly Fragment[], fields: readonly number[]): AsyncGenerator<Batch> {
  for (const fragment of fragments) {
    for (const { offset, length, read } of await fragment.rowGroups()) {
      const addresses = new BigInt64Array(length);
      const words = wordsOf(addresses).fill(fragment.id);
      for (let row = 0; row < length; row++) words[2 * row] = offset + row;
      yield { length, columns: [...(await read(fields)), fixedVector(BIGINT, addresses, null)] };
    }
  }
}

export class TableSources implements Sources {
  readonly #inputs: Inputs;
  readonly #transport: Transport;
  readonly #read = new Map<string, Source>();
  readonly #sets = new Map<MaskSet, Bits & { readonly selects: boolean }>();

  constructor(inputs: Inputs, transport: Transport) {
    this.#inputs = inputs;
    this.#transport = transport;
  }

  parameter(parameter: Parameter): string {
    const value = this.parameterValue(parameter);
    if (value !== undefined) return literalOf(value, parameter.type);
    return parameter.isClock ? parameter.name : castTo(parameter.type, `:${quoted(parameter.name)}`);
  }

  parameterValue(parameter: Parameter): Value | undefined {
    return this.#inputs.parameter(parameter);
  }

  async bits(named: MaskSet): Promise<Bits & { readonly selects: boolean }> {
    const { mode, set } = this.#inputs.masks.partsOf(named);
    const bits = this.#sets.get(named) ?? { ...(await bitsOf(set, this.#transport.ship)), selects: mode === "allow" };
    this.#sets.set(named, bits);
    return bits;
  }

  async read({ table, mask, refine }: Scan, fields: readonly number[], need: AddressNeed): Promise<Source | null> {
    const { snapshots, masks, parameter } = this.#inputs;
    const all = snapshots.get(table)?.fragments;
    if (!all) return this.#whole(table, fields, need);
    const isKnown = !refine || !findExpr(refine, (part) => part.kind === "Parameter" && parameter(part) === undefined);
    const mayPass = prunerOf(isKnown ? refine : null, table, { parameter: (each) => parameter(each) ?? null }).mayPass;
    const fragments = all.filter((it) => (!mask || countOf(masks.offsets(mask, it.id)) > 0) && mayPass(it));
    if (fragments.length === 0) return null;
    // A plan may scan one table many times, and each view costs a round trip.
    const key = JSON.stringify([table.name, fields, need === "unused", fragments.map(({ id }) => id)]);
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
    if (isRemote(table))
      return this.#listed(
        table,
        fields,
        fragments,
        fragments.length < (this.#inputs.snapshots.get(table)?.fragments.length ?? 0),
      );
    const deletions: [number, Offsets][] = [];
    for (const fragment of fragments) {
      const offsets = await fragment.deleted();
      if (offsets) deletions.push([fragment.id, offsets]);
    }
    const source =
      fragments.every(isReadable) && !shadowsMetadata(table)
        ? await this.#files(table, fields, fragments, need !== "unused" || deletions.length > 0)
        : await this.#rows(table, fields, fragments);
    return deletions.length === 0 ? source : { ...source, deleted: await bitsOf(deletions, this.#transport.ship) };
  }

  async #whole(table: TableDefinition, fields: readonly number[], need: AddressNeed): Promise<Source> {
    if (need === "needed" && isRemote(table))
      throw new RowlessError(
        "unsupported",
        `table ${clip(table.name)} is not one of Parquet files, and so has no row addresses`,
      );
    const items = need === "needed" ? ["CAST(_rowaddr AS BIGINT) AS _address"] : [];
    return {
      sql: `SELECT * FROM ${await this.#transport.open(table, null, fields, items)}`,
      isAddressed: need === "needed",
    };
  }

  async #listed(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    isPart: boolean,
  ): Promise<Source> {
    const whole = await this.#transport.open(table, null, fields, LOCATED);
    const read = isPart
      ? `(SELECT * FROM ${whole} WHERE _path IN (${fragments.flatMap(spellingsOf).map(stringOf).join(", ")}))`
      : whole;
    return { sql: await addressed(read, table, fragments, [], this.#transport.ship), isAddressed: true };
  }

  async #files(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    needsAddresses: boolean,
  ): Promise<Source> {
    const { open, ship } = this.#transport;
    const constants = constantFields(fields, fragments);
    const stored = fields.filter((field) => !constants.includes(field));
    const isAddressed = needsAddresses || constants.length > 0;
    if (isAddressed && fragments.length <= this.#transport.mostApart) {
      const apart = fragments.map(({ id, file }) => {
        const values = constants.map(
          (i) => `${literalOf(file?.constants().get(i) ?? null, table.fields[i].type)} AS _f${i}`,
        );
        return open(table, [file?.path ?? ""], stored, [
          ...values,
          `${BigInt(id) << 32n}L + _metadata.row_index AS _address`,
        ]);
      });
      const selects = (await Promise.all(apart)).map((relation) => `SELECT * FROM ${relation}`);
      return { sql: balanced(selects, "UNION ALL"), isAddressed };
    }
    const paths = fragments.map(({ file }) => file?.path ?? "");
    const read = await open(table, paths, stored, isAddressed ? LOCATED : []);
    if (!isAddressed) return { sql: `SELECT * FROM ${read}`, isAddressed };
    return { sql: await addressed(read, table, fragments, constants, ship), isAddressed };
  }

  /** The rows of a table that Spark cannot read are sent. */
  async #rows(table: TableDefinition, fields: readonly number[], fragments: readonly Fragment[]): Promise<Source> {
    const columns = fields.map((field) => ({ name: `_f${field}`, type: unconstrained(table.fields[field].type) }));
    const relation = await this.#transport.ship(
      [...columns, { name: "_address", type: BIGINT }],
      rowsWithAddresses(fragments, fields),
    );
    return { sql: `SELECT * FROM ${relation}`, isAddressed: true };
  }
}
