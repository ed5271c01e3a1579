/**
 * An expression of one coded column is evaluated once for each entry of its dictionary, and then looked up. Integers in a
 * small range have that range as their dictionary.
 */
import { copyOf } from "../../columnar/concat.ts";
import { codedOf, codedVector, fieldOf, withValidity } from "../../columnar/encoded.ts";
import { Frame } from "../../columnar/frame.ts";
import { gather } from "../../columnar/gather.ts";
import { codesInRange, mayHaveSmallRange, type SmallRange, smallRangeOf } from "../../columnar/ranges.ts";
import { allValid, bothValid, countNulls, setNull } from "../../columnar/validity.ts";
import {
  type BytesVector,
  bytesVector,
  type Coded,
  type ColumnVector,
  type FixedValues,
  type FixedVector,
  fixedVector,
  type StructVector,
  sizeOf,
  structVector,
} from "../../columnar/vector.ts";
import { gatherKernels } from "../../columnar/wasm/generated/gather.ts";
import { RowlessError } from "../../common/errors.ts";
import type { ArrayType } from "../../common/memory/region.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import type { Column, Expr, GetField } from "../../expr/expr.ts";
import { findExpr, operandsOf } from "../../expr/tree.ts";
import { spread, type Term } from "./frame.ts";
import { longestOf } from "./kernel.ts";
import { mayBeLong } from "./runs.ts";
import { PieceTooLarge, type Workspace } from "./workspace.ts";

/** More entries than this would hold the thread too long if a function took them row by row. */
const MAX_ENTRIES = 2 ** 15;

/** Results are remembered only if each is as short as a dictionary's entries are. */
const MAX_ENTRY_BYTES = 256;

interface Results {
  readonly vector: ColumnVector;
  /** Whether they are null exactly where the entries are, so that rows keep their own validity. */
  readonly keepsNulls: boolean;
}

function areShort(vector: ColumnVector): boolean {
  if (vector.form !== "bytes") return vector.form === "fixed" && sizeOf(vector) <= MAX_ENTRY_BYTES * vector.length;
  return longestOf(vector) <= MAX_ENTRY_BYTES;
}

function haveSameNulls(a: ColumnVector, b: ColumnVector): boolean {
  const common = countNulls(bothValid(a.validity, b.validity, a.length), a.length);
  return countNulls(a.validity, a.length) === common && countNulls(b.validity, b.length) === common;
}

/**
 * Evaluates a term on `input`, which holds every entry. Undefined if one fails: no row need have that entry, so the rows
 * must decide.
 */
function resultsOf(
  term: Term,
  dictionary: ColumnVector,
  input: ColumnVector,
  width: number,
  workspace: Workspace,
): Results | undefined {
  const { length } = dictionary;
  const { used } = workspace;
  try {
    const made = spread(term(Frame.of({ length, columns: new Array(width).fill(input) })), length);
    if (!areShort(made)) return undefined;
    const plain = made.form === "bytes" ? bytesVector(made.type, made.offsets, made.data, made.validity) : made;
    return { vector: inRegion(undefined, () => copyOf([plain])), keepsNulls: haveSameNulls(made, dictionary) };
  } catch (error) {
    if (error instanceof RowlessError || error instanceof PieceTooLarge) return undefined;
    throw error;
  } finally {
    workspace.used = used;
  }
}

function lookUp({ vector, keepsNulls }: Results, codes: Uint32Array, column: ColumnVector): ColumnVector {
  if (keepsNulls && vector.form === "bytes")
    return codedVector(vector.type, { codes, dictionary: vector }, column.validity);
  return keepsNulls ? withValidity(gather(withValidity(vector, null), codes), column.validity) : gather(vector, codes);
}

/** The one field through which an expression of one struct column reads it, unless it is no more than that field. */
export function onlyFieldIn(expr: Expr): GetField | undefined {
  const isField = (part: Expr): boolean => part.kind === "GetField" && part.operand.kind === "Column";
  const field = findExpr(expr, isField) as GetField | undefined;
  if (!field || field === expr) return undefined;
  const readsMore = (part: Expr): boolean =>
    isField(part)
      ? (part as GetField).index !== field.index
      : part.kind === "Column" || operandsOf(part).some(readsMore);
  return readsMore(expr) ? undefined : field;
}

/**
 * `term` reads only the column at `position` or, of a struct there, only one `field`. A dictionary is evaluated once it
 * has had as many rows as entries.
 */
export function onDictionary(term: Term, position: number, workspace: Workspace, field?: number): Term {
  let dictionary: BytesVector | undefined;
  let rowsToWait = 0;
  let results: Results | undefined;
  return (frame) => {
    const whole = frame.column(position);
    const column = (field === undefined ? whole : fieldOf(whole as StructVector, field)) as BytesVector;
    if (!column.coded || column.coded.dictionary.length > MAX_ENTRIES) return term(frame);
    if (column.coded.dictionary !== dictionary) {
      dictionary = column.coded.dictionary;
      rowsToWait = dictionary.length;
      results = undefined;
    }
    if (rowsToWait > 0 && rowsToWait <= frame.length) {
      const fields = field === undefined ? undefined : new Array(field + 1).fill(dictionary);
      const input = fields ? structVector(whole.type, dictionary.length, fields, null) : dictionary;
      results = resultsOf(term, dictionary, input, frame.width, workspace);
    }
    rowsToWait -= frame.length;
    if (!results) return term(frame);
    return lookUp(results, ((results.keepsNulls ? column.coded : codedOf(column)) as Coded).codes, column);
  };
}

/** The functions that take several rows in one instruction. */
const QUICK_FUNCTIONS = new Set([
  "+",
  "-",
  "*",
  "negative",
  "abs",
  "between",
  "<=>",
  "date_add",
  "date_sub",
  "datediff",
]);

/** Whether a part of an expression takes longer than finding its value in a table would. */
const isSlowerThanLookup = (part: Expr): boolean =>
  part.kind === "Call"
    ? !QUICK_FUNCTIONS.has(part.name)
    : part.type.kind === "string" || (part.kind === "Case" && part.branches.length > 1);

/** Whether an expression of that one column is worth giving to `onRange`. */
export const suitsRange = (expr: Expr, { type }: Column): boolean =>
  mayHaveSmallRange(type) &&
  (expr.type.kind === "string" || !mayBeLong(expr.type)) &&
  findExpr(expr, isSlowerThanLookup) !== undefined;

/** A range is evaluated only for a frame that has this many rows for each of its values, and this many in all. */
const MIN_REPEATS = 4;
const MIN_ROWS = 2 ** 10;

/** The values of a range, and then a NULL. */
function entriesOf({ first, span }: SmallRange, { type, values }: FixedVector): FixedVector {
  const entries = allocate(values.constructor as ArrayType<FixedValues>, span + 1);
  if (entries instanceof BigInt64Array) for (let i = 0; i <= span; i++) entries[i] = BigInt(first + i);
  else if (entries instanceof Int32Array) gatherKernels().countFrom(first, span + 1, entries.byteOffset);
  else for (let i = 0; i <= span; i++) entries[i] = first + (i % span);
  const validity = allValid(span + 1);
  setNull(validity, span);
  return fixedVector(type, entries, validity);
}

/**
 * `term` reads only the column at `position`. The form of a result depends on its own frame alone,
 * since any thread may have had the frames before.
 */
export function onRange(term: Term, position: number, workspace: Workspace): Term {
  let last: { readonly range: SmallRange; readonly results: Results | undefined } | undefined;
  return (frame) => {
    const column = frame.column(position) as FixedVector;
    const range = frame.length >= MIN_ROWS && smallRangeOf(column, frame.length / MIN_REPEATS);
    if (!range) return term(frame);
    if (last?.range.first !== range.first || last.range.span !== range.span) {
      const entries = entriesOf(range, column);
      last = { range, results: resultsOf(term, entries, entries, frame.width, workspace) };
    }
    return last.results ? lookUp(last.results, codesInRange(column, range), column) : term(frame);
  };
}
