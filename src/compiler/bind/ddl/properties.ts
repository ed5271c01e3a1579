/** Validates and sets `TBLPROPERTIES`. */
import type * as syntax from "../../../../grammar/syntax.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { formatOf } from "../../../plan/formats.ts";
import { NUM_ROWS, type TableDefinition } from "../../../plan/tables.ts";
import type { Binder } from "../binder.ts";

interface Form {
  readonly pattern: RegExp;
  readonly example: string;
  readonly most?: number;
}

const FLAG = { pattern: /^(?:true|false)$/, example: "true or false" };
const COUNT = { pattern: /^[1-9]\d{0,11}$/, example: "a whole number, 1 or more" };
/** Spark reads such a count as a 32-bit integer, and fails every later write if it is larger. */
const INT_COUNT = { ...COUNT, most: 2 ** 31 - 1, example: "a whole number from 1 to 2147483647" };
const DURATION = {
  pattern: /^interval \d{1,6} (?:second|minute|hour|day|week)s?$/,
  example: "a duration such as 'interval 2 days'",
};

/** The Delta properties that rowless honours. Any other might promise readers a feature that its writes lack. */
const DELTA_PROPERTIES: ReadonlyMap<string, Form> = new Map<string, Form>([
  ["delta.enableDeletionVectors", FLAG],
  ["delta.appendOnly", FLAG],
  ["delta.enableChangeDataFeed", FLAG],
  ["delta.enableExpiredLogCleanup", FLAG],
  ["delta.logRetentionDuration", DURATION],
  ["delta.checkpointInterval", INT_COUNT],
  ["delta.targetFileSize", COUNT],
  ["delta.deletedFileRetentionDuration", DURATION],
]);

function checked({ key: { value: key, at }, value }: syntax.Properties[number]): [string, string] {
  if (!/^delta\./i.test(key)) return [key, value];
  const [name, form] = [...DELTA_PROPERTIES].find(([known]) => known.toLowerCase() === key.toLowerCase()) ?? [];
  if (!name || !form)
    throw new RowlessError("unsupported", `setting ${clip(key)} is not supported`, {
      at,
      hint: didYouMean(key, DELTA_PROPERTIES.keys()),
    });
  if (form.pattern.test(value.toLowerCase()) && (form.most === undefined || Number(value) <= form.most))
    return [name, value.toLowerCase()];
  throw new RowlessError("bad-argument", `${name} takes ${form.example}`, { at });
}

/** Takes the stated number of rows out of a `CREATE TABLE`'s properties. It belongs to the declaration, and is not stored. */
export function splitStatedRows(written: syntax.Properties): [Pick<TableDefinition, "statedRows">, syntax.Properties] {
  const stated = written.findLast(({ key }) => key.value === NUM_ROWS);
  if (!stated) return [{}, written];
  if (!/^\d{1,15}$/.test(stated.value))
    throw new RowlessError("bad-argument", `${NUM_ROWS} takes a whole number of up to 15 digits`, {
      at: stated.key.at,
    });
  return [{ statedRows: Number(stated.value) }, written.filter(({ key }) => key.value !== NUM_ROWS)];
}

export function setProperties(table: TableDefinition, written: syntax.Properties, binder: Binder): void {
  if (written.length === 0) return;
  if (!formatOf(table).hasRevisions)
    throw new RowlessError("unsupported", "only a Delta table has properties", { at: written[0].key.at });
  binder.statements.push({ kind: "SetProperties", at: binder.at, table, properties: new Map(written.map(checked)) });
}
