/** Functions on arrays and structs. They move positions, and leave the elements to `gather`. */
import { concat } from "../../../columnar/concat.ts";
import { gather, gatherOrNull, NO_ROW, slice } from "../../../columnar/gather.ts";
import { allValid, bothValid, isValid, setNull } from "../../../columnar/validity.ts";
import {
  type ColumnVector,
  type FixedVector,
  fixedVector,
  type ListVector,
  listVector,
  sizeOf,
  structVector,
} from "../../../columnar/vector.ts";
import { allocate, allocateZeroed } from "../../../common/memory/scratch.ts";
import { compare, newColumn } from "../../../expr/expr.ts";
import { BOOLEAN, INT, isMap } from "../../../expr/types.ts";
import { comparisonKernel } from "../compare.ts";
import { spread } from "../frame.ts";
import { type VectorForm, validityOfAll } from "../kernel.ts";
import type { Workspace } from "../workspace.ts";

/** A constant is charged for before it is repeated. */
function spreadWithin(workspace: Workspace, operand: ColumnVector, length: number): ColumnVector {
  if (operand.length < length) workspace.charge(sizeOf(operand) * length);
  return spread(operand, length);
}

const onArrays =
  (form: VectorForm): VectorForm =>
  (call, context) =>
    call.args[0].type.kind === "array" ? form(call, context) : undefined;

/** A map's key is looked up row by row. */
const exceptOnMaps =
  (form: VectorForm): VectorForm =>
  (call, context) =>
    isMap(call.args[0].type) ? undefined : form(call, context);

const size: VectorForm = () => (operands, length) => {
  const { offsets, validity } = operands[0] as ListVector;
  const out = allocate(Int32Array, length);
  for (let row = 0; row < length; row++) out[row] = offsets[row + 1] - offsets[row];
  return fixedVector(INT, out, validity);
};

/** `first` is the index of the first element. Where it is 1, a negative index counts from the end. */
const indexing =
  (first: 0 | 1): VectorForm =>
  (_, { workspace }) =>
  (operands, length) => {
    const lists = operands[0] as ListVector;
    const { offsets, items } = lists;
    const indexes = (spread(operands[1], length) as FixedVector).values as Int32Array;
    const validity = validityOfAll(operands, length);
    const step = lists.length === length ? 1 : 0;
    if (step === 0) workspace.charge(Math.ceil(sizeOf(items) / (items.length || 1)) * length);
    const rows = allocate(Uint32Array, length).fill(NO_ROW);
    for (let row = 0; row < length; row++) {
      if (!isValid(validity, row)) continue;
      const start = offsets[step * row];
      const end = offsets[step * row + 1];
      const at = first === 1 && indexes[row] < 0 ? end + indexes[row] : start + indexes[row] - first;
      if (at < start || at >= end) return undefined;
      rows[row] = at;
    }
    return gatherOrNull({ length: items.length, columns: [items] }, rows).columns[0];
  };

const contains: VectorForm = ({ args }, context) => {
  const { type } = args[1];
  const equal = comparisonKernel(compare("=", newColumn("", type), newColumn("", type)), context);
  if (!equal) return undefined;
  return (operands, length) => {
    const { offsets, items } = spreadWithin(context.workspace, operands[0], length) as ListVector;
    const first = offsets[0];
    const count = offsets[length] - first;
    let wanted = operands[1];
    if (wanted.length > 1) {
      context.workspace.charge(Math.ceil(sizeOf(wanted) / length) * count);
      const owners = allocate(Uint32Array, count);
      for (let row = 0; row < length; row++)
        for (let at = offsets[row]; at < offsets[row + 1]; at++) owners[at - first] = row;
      wanted = gather(wanted, owners);
    }
    const out = allocateZeroed(Uint8Array, length);
    const validity = validityOfAll(operands, length);
    if (count === 0) return fixedVector(BOOLEAN, out, validity);
    const flags = equal([slice(items, first, first + count), wanted], count) as FixedVector | undefined;
    if (!flags) return undefined;
    const decided = allValid(length);
    for (let row = 0; row < length; row++) {
      let hasNull = false;
      for (let at = offsets[row] - first, end = offsets[row + 1] - first; at < end; at++) {
        if (!isValid(flags.validity, at)) hasNull = true;
        else if (flags.values[at]) out[row] = 1;
      }
      if (hasNull && out[row] === 0) setNull(decided, row);
    }
    return fixedVector(BOOLEAN, out, bothValid(validity, decided, length));
  };
};

const array: VectorForm = ({ type, args }, { workspace }) => {
  if (type.kind !== "array" || args.length === 0) return undefined;
  return (operands, length) => {
    const width = operands.length;
    const columns = operands.map((operand) => spreadWithin(workspace, operand, length));
    const offsets = allocate(Int32Array, length + 1);
    const order = allocate(Uint32Array, width * length);
    for (let row = 0; row <= length; row++) offsets[row] = width * row;
    for (let i = 0; i < width; i++) for (let row = 0; row < length; row++) order[width * row + i] = length * i + row;
    return listVector(type, offsets, gather(concat(columns, type.element), order), null);
  };
};

const struct: VectorForm =
  ({ type }, { workspace }) =>
  (operands, length) => {
    const fields = operands.filter((_, i) => i % 2 === 1).map((field) => spreadWithin(workspace, field, length));
    return structVector(type, length, fields, null);
  };

export const COLLECTION_FORMS = {
  array,
  size: onArrays(size),
  "[]": onArrays(exceptOnMaps(indexing(0))),
  element_at: onArrays(exceptOnMaps(indexing(1))),
  array_contains: onArrays(contains),
  named_struct: struct,
};
