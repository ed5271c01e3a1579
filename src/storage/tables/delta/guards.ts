/** The checks that Delta requires of written rows, beyond the constraints in a plan. */
import { readerOf } from "../../../columnar/values.ts";
import type { Batch, ColumnVector } from "../../../columnar/vector.ts";
import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import { printName } from "../../../expr/print-names.ts";
import type { Value } from "../../../expr/types.ts";
import { ERROR_CLASSES, type TableDefinition, turnsEmptyToNull } from "../../../plan/tables.ts";
import { type DeltaField, type DeltaType, forbidsNulls, nestedDeltaTypes } from "./types.ts";

/** Whether a value that is not null has a null where its type forbids one. */
function hasForbiddenNull(value: Value, type: DeltaType): boolean {
  if (typeof type === "string" || type.type === "map" || !Array.isArray(value)) return false;
  return value.some((item, i) => {
    const [inner, nullable] =
      type.type === "array" ? [type.elementType, type.containsNull] : [type.fields[i].type, type.fields[i].nullable];
    return item === null ? nullable === false : hasForbiddenNull(item, inner);
  });
}

const nestedVectors = (vector: ColumnVector): readonly ColumnVector[] =>
  vector.form === "list" ? [vector.items] : vector.form === "struct" ? vector.fields : [];

const mayHoldNulls = (vector: ColumnVector): boolean =>
  nestedVectors(vector).some((part) => part.validity !== null || mayHoldNulls(part));

/** Whether a type has a list that forbids some null in it. */
export const hasStrictList = (type: DeltaType): boolean =>
  nestedDeltaTypes(type).some((part) => typeof part !== "string" && part.type === "array" && forbidsNulls(part));

function firstRow(vector: ColumnVector, test: (value: Value) => boolean): number {
  const read = readerOf(vector);
  for (let row = 0; row < vector.length; row++) if (test(read(row))) return row;
  return -1;
}

const violation = (text: string, hint?: string): RowlessError =>
  new RowlessError("constraint", printable(text), { hint: hint && printable(hint) });

type Guard = (batch: Batch, seen: number) => void;

/** Refuses a null inside a list that forbids one. Spark lets it through, and delta-rs then cannot read the table. */
const listGuard =
  ({ name, type }: DeltaField, i: number): Guard =>
  ({ columns }, seen) => {
    const row = mayHoldNulls(columns[i]) ? firstRow(columns[i], (value) => hasForbiddenNull(value, type)) : -1;
    if (row === -1) return;
    const where = `row ${seen + row + 1} with a NULL inside ${printName(name)}`;
    throw violation(`[${ERROR_CLASSES.NotNull}] NOT NULL constraint violated by ${where}`);
  };

/**
 * Refuses an empty partition value. An `INSERT` makes it NULL before its checks. A typed plan may have checked the
 * empty string.
 */
const emptyPartitionGuard =
  (name: string, i: number): Guard =>
  ({ columns }, seen) => {
    const vector = columns[i];
    const mayBeEmpty = vector.form === "bytes" && vector.offsets.some((at, row, all) => at === all[row + 1]);
    const row = mayBeEmpty ? firstRow(vector, (value) => value === "") : -1;
    if (row === -1) return;
    const message = `row ${seen + row + 1} has an empty ${printName(name)}, which a partition stores as NULL unchecked`;
    throw violation(message, `put nullif(${printName(name)}, '') beneath the checks`);
  };

export async function* withWriteChecks<Rows extends Batch>(
  batches: AsyncIterable<Rows>,
  definition: TableDefinition,
  stored: readonly DeltaField[],
): AsyncGenerator<Rows> {
  const guards = stored.flatMap((field, i) => {
    if (hasStrictList(field.type)) return listGuard(field, i);
    return turnsEmptyToNull(definition, i) ? emptyPartitionGuard(field.name, i) : [];
  });
  let seen = 0;
  for await (const batch of batches) {
    for (const guard of guards) guard(batch, seen);
    seen += batch.length;
    yield batch;
  }
}
