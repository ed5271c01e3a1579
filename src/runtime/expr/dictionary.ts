/**
 * An expression of one coded column is evaluated once for each entry of its dictionary, and then looked up. Integers in a
 * small range have that range as their dictionary.
 */
import { copyOf } from "../../columnar/concat.ts";
import { codedOf, codedVector, fieldOf, withValidity } from "../../columnar/encoded.ts";
import { Frame } from "../../columnar/frame.ts";
import { gather } from "../../columnar/gather.ts";
import { codesInRange, type SmallRange, smallRangeOf } from "../../columnar/ranges.ts";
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
import { spread, type Term } from "./frame.ts";
import { longestOf } from "./kernel.ts";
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

/** `term` reads only the column at `position`, of a type that `mayHaveSmallRange`. */
export function onRange(term: Term, position: number, workspace: Workspace): Term {
  let range: SmallRange | undefined;
  let results: Results | undefined;
  return (frame) => {
    if (frame.length < MIN_ROWS) return term(frame);
    const column = frame.column(position) as FixedVector;
    const known = range;
    range = smallRangeOf(column, Math.max(known?.span ?? 0, frame.length / MIN_REPEATS), known);
    const entries = range && range !== known && entriesOf(range, column);
    if (entries) results = resultsOf(term, entries, entries, frame.width, workspace);
    return range && results ? lookUp(results, codesInRange(column, range), column) : term(frame);
  };
}
