/** A plan's tables and masks, made ready for Spark to read. */

import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import type { Parameter } from "../../expr/expr.ts";
import { isRemote } from "../../plan/formats.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Inputs } from "../backend.ts";
import { balanced } from "../sql/balanced.ts";
import type { Upload } from "../sql/bitmaps.ts";
import type { AddressNeed, Source } from "../sql/sources.ts";
import { TableSources } from "../sql/tables.ts";
import {
  constantFields,
  FILE_POSITION_COLUMNS,
  fileUris,
  isReadable,
  shadowsMetadata,
  withAddresses,
} from "./files.ts";
import { castTo, literalSql, quoted, stringSql } from "./sql/text.ts";

/** How data gets to Spark: over a connection, or as text. */
export interface Transport {
  readonly upload: Upload;
  /** A scan of at most this many files opens each separately, which avoids a join on the path of every row. */
  readonly maxSeparateFiles: number;
  /** A relation over the table's files at `paths`, or over all of it, with a column `_fN` for each field and then the items. */
  open(
    table: TableDefinition,
    paths: readonly string[] | null,
    fields: readonly number[],
    items: readonly string[],
  ): Promise<string>;
}

export class SparkSources extends TableSources {
  protected readonly unnested = "inline(arrays_zip(block, bits))";
  readonly #transport: Transport;

  constructor(inputs: Inputs, transport: Transport) {
    super(inputs, transport.upload);
    this.#transport = transport;
  }

  parameter(parameter: Parameter): string {
    const value = this.parameterValue(parameter);
    if (value !== undefined) return literalSql(value, parameter.type);
    return parameter.isClock ? parameter.name : castTo(parameter.type, `:${quoted(parameter.name)}`);
  }

  protected async named(table: TableDefinition, fields: readonly number[], need: AddressNeed): Promise<Source> {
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
    const whole = await this.#transport.open(table, null, fields, FILE_POSITION_COLUMNS);
    const read = isPart
      ? `(SELECT * FROM ${whole} WHERE _path IN (${fragments.flatMap(fileUris).map(stringSql).join(", ")}))`
      : whole;
    return { sql: await withAddresses(read, table, fragments, [], this.#transport.upload), isAddressed: true };
  }

  protected async files(
    table: TableDefinition,
    fields: readonly number[],
    fragments: readonly Fragment[],
    needsAddresses: boolean,
  ): Promise<Source | undefined> {
    if (isRemote(table))
      return this.#listed(
        table,
        fields,
        fragments,
        fragments.length < (this.inputs.snapshots.get(table)?.fragments.length ?? 0),
      );
    if (!fragments.every(isReadable) || shadowsMetadata(table)) return undefined;
    const { open, upload } = this.#transport;
    const constants = constantFields(fields, fragments);
    const stored = fields.filter((field) => !constants.includes(field));
    const isAddressed = needsAddresses || constants.length > 0;
    if (isAddressed && fragments.length <= this.#transport.maxSeparateFiles) {
      const separate = fragments.map(({ id, file }) => {
        const values = constants.map(
          (i) => `${literalSql(file?.constants().get(i) ?? null, table.fields[i].type)} AS _f${i}`,
        );
        return open(table, [file?.path ?? ""], stored, [
          ...values,
          `${BigInt(id) << 32n}L + _metadata.row_index AS _address`,
        ]);
      });
      const selects = (await Promise.all(separate)).map((relation) => `SELECT * FROM ${relation}`);
      return { sql: balanced(selects, "UNION ALL"), isAddressed };
    }
    const paths = fragments.map(({ file }) => file?.path ?? "");
    const read = await open(table, paths, stored, isAddressed ? FILE_POSITION_COLUMNS : []);
    if (!isAddressed) return { sql: `SELECT * FROM ${read}`, isAddressed };
    return { sql: await withAddresses(read, table, fragments, constants, upload), isAddressed };
  }
}
