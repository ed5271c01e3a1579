/** Numbers the distinct rows of some key columns, for grouping, DISTINCT, joins and IN. */
import { copyOf } from "../../columnar/concat.ts";
import { gather } from "../../columnar/gather.ts";
import { bothValid, firstNull, type Validity, wordsFor } from "../../columnar/validity.ts";
import { repeatValue } from "../../columnar/values.ts";
import {
  arrayTypeOf,
  type Batch,
  type BytesVector,
  type ColumnVector,
  dataAddressOf,
  type FixedValues,
  type FixedVector,
  fixedVector,
  strideOf,
  structVector,
} from "../../columnar/vector.ts";
import { gatherKernels } from "../../columnar/wasm/generated/gather.ts";
import { hashTableKernels } from "../../columnar/wasm/generated/hash-table.ts";
import { integersKernels } from "../../columnar/wasm/generated/integers.ts";
import { keyRowsKernels } from "../../columnar/wasm/generated/key-rows.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Account } from "../../common/memory/account.ts";
import { isInSharedMemory } from "../../common/memory/pages.ts";
import { type ArrayType, viewAt } from "../../common/memory/region.ts";
import { addressOf, allocate, allocateZeroed, withKernels } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { type DataType, INT } from "../../expr/types.ts";
import { idsByCodes } from "./coded-keys.ts";
import { byteWidthOf, type Leaf, leafTypesOf, leavesOf } from "./key-columns.ts";
import { MISSING, type Numbering, type RowArrays } from "./numbering.ts";
import { type Originals, originalsFor } from "./originals.ts";
import { StringNumbering } from "./string-numbering.ts";
import { WordNumbering } from "./word-numbering.ts";

/** A leaf's place in a packed key. A string is there as its id in a table of its own. */
interface Field {
  readonly type: DataType;
  readonly offset: number;
  readonly width: number;
  readonly strings: StringNumbering | undefined;
  /** The offset of the byte that is set where the leaf is null. It gets one when the first null is added. */
  flag: number | undefined;
}

const wholeWords = (bytes: number): number => 8 * Math.ceil(bytes / 8);

/**
 * Ids count from 0 in order of first appearance. NULL is a key, all NaNs are one key and so are both zeros. With no
 * columns every row has the same key, which is there from the start. What the methods give lies in the current region,
 * or in ordinary arrays outside any. The table can be sent to other threads: many may read it, or one may add to it.
 */
export class KeyHashTable {
  size: number;
  /** Whether some ids below `size` may be those of no key. */
  hasGaps = false;
  readonly types: readonly DataType[];
  private readonly fields: Field[] = [];
  readonly words: WordNumbering;
  private readonly originals: (Originals | undefined)[];
  /** The bytes of a packed key, without its padding. */
  private keyBytes = 0;

  /** Every batch of keys must have these types. Room for `expected` keys is made when the first is added. */
  constructor(types: readonly DataType[], account: Account, expected = 0, mayBeDirect = true) {
    this.types = types;
    this.size = types.length === 0 ? 1 : 0;
    const leafTypes = types.flatMap(leafTypesOf);
    for (const type of leafTypes) {
      const strings = arrayTypeOf(type) ? undefined : new StringNumbering(account, leafTypes.length > 1 ? 0 : expected);
      const width = byteWidthOf(strings ? INT : type);
      this.fields.push({ type, offset: this.keyBytes, width, strings, flag: undefined });
      this.keyBytes += width;
    }
    this.words = new WordNumbering(wholeWords(this.keyBytes), account, expected);
    if (!mayBeDirect) this.words.alwaysHash();
    else if (leafTypes.length > 1 && expected === 0) this.words.tryBox();
    this.originals = types.map((type) => originalsFor(type, account));
  }

  get bytes(): number {
    const held = [...this.fields.map(({ strings }) => strings), ...this.originals];
    return held.reduce((sum, each) => sum + (each?.bytes ?? 0), this.words.bytes);
  }

  /** Whether the keys lie so close together that they index an array, and nothing is hashed. */
  get isDirect(): boolean {
    return this.words.isDirect;
  }

  add(keys: Batch): Int32Array {
    return withKernels(() => {
      const before = this.size;
      const ids = this.idsOf(keys, true);
      if (this.fields.length > 0) this.size = (this.onlyStrings ?? this.words).size;
      else if (keys.length > 0) this.size = 1;
      if (this.size > before && this.originals.some(Boolean)) this.keep(keys, firstRows(ids, before, this.size));
      return ids;
    }, copyOfIds);
  }

  /** `MISSING` for a row that was never added. */
  find(keys: Batch): Int32Array {
    return withKernels(() => this.idsOf(keys, false), copyOfIds);
  }

  /** The keys with the ids from `start` up to `end`, each as it first came. They share nothing that `free` frees. */
  keys(start = 0, end = this.size): Batch {
    const length = end - start;
    const rebuilt = (): ColumnVector[] => {
      let next = 0;
      const column = (type: DataType): ColumnVector => {
        if (type.kind === "null") return repeatValue(null, type, length);
        const leaf = this.leaf(this.fields[next++], start, length);
        if (type.kind !== "struct") return leaf;
        const fields = type.fields.map((field) => column(field.type));
        return structVector(type, length, fields, leaf.validity);
      };
      return this.types.map((type, i) => {
        const originals = this.originals[i];
        if (!originals) return column(type);
        const field = this.fields[next];
        next += leafTypesOf(type).length;
        return originals.between(start, end, () => this.leaf(field, start, length).validity);
      });
    };
    return { length, columns: withKernels(rebuilt, (columns) => columns.map((column) => copyOf([column]))) };
  }

  /**
   * Makes a new table ready for `storeRows`, after which it only finds keys. Undefined unless the keys are of fixed
   * widths, or are one column of strings that lie in the shared memory. Those must outlast the table.
   */
  reserveRows({ length, columns }: Batch): Numbering | undefined {
    const [only] = columns.length === 1 ? columns : [];
    const isText = only?.form === "bytes" && !only.coded && isInSharedMemory(only.data);
    if (!isText && columns.some(({ form, type }) => form !== "fixed" || type.kind === "vector")) return undefined;
    if (!only) for (const [i, field] of this.fields.entries()) if (columns[i].validity) field.flag = this.keyBytes++;
    const numbering = this.onlyStrings ?? this.words;
    this.words.width = wholeWords(this.keyBytes);
    numbering.reserveRows(length, only ? firstNull(only.validity, length) : MISSING);
    this.size = length;
    this.hasGaps = true;
    return numbering;
  }

  /** Stores the keys of the rows from `first` on. Threads may store other rows meanwhile. It runs in a region. */
  storeRows({ columns }: Batch, first: number, arrays: RowArrays): void {
    const leaves = columns.flatMap(leavesOf);
    const [leaf] = leaves;
    if (leaves.length > 1) this.words.storeRows(this.packed(leaves, false).rows, null, first, arrays);
    else if (leaf.form === "fixed") this.words.storeRows(asWords(leaf), leaf.validity, first, arrays);
    else {
      hashTableKernels().useStrings(dataAddressOf(leaf), 0);
      this.onlyStrings?.storeRows(addressOf(leaf.offsets), leaf.validity, first, arrays);
    }
  }

  /** Any one thread may free it, once no other reads it. */
  free(): void {
    this.words.free();
    for (const originals of this.originals) originals?.free();
    for (const { strings } of this.fields) strings?.free();
  }

  /** The table of the one field, if that is a string. Its ids are then the keys' own. */
  private get onlyStrings(): StringNumbering | undefined {
    return this.fields.length === 1 ? this.fields[0].strings : undefined;
  }

  private idsOf({ length, columns }: Batch, adding: boolean): Int32Array {
    if (length === 0 || (!adding && this.size === 0)) return allocate(Int32Array, length).fill(MISSING);
    if (this.fields.length === 0) return allocateZeroed(Int32Array, length);
    const leaves = columns.flatMap(leavesOf);
    if (leaves.length !== this.fields.length || leaves.some((leaf, i) => !suits(leaf, this.fields[i])))
      throw new RowlessError("internal", "a hash table was given keys of another type");
    const { onlyStrings } = this;
    if (onlyStrings) return stringIds(onlyStrings, leaves[0] as BytesVector, adding);
    if (leaves.length === 1) {
      const { values, validity } = leaves[0] as FixedVector;
      return this.words.idsOf(addressOf(values), this.fields[0].width, validity, length, adding);
    }
    if (adding) this.words.batchRows = length;
    const ofRows = (rows: Uint32Array): Int32Array =>
      this.packedIds(leaves.map((leaf) => gather(leaf, rows)) as Leaf[], adding);
    return idsByCodes(this.words, leaves, adding, ofRows) ?? this.packedIds(leaves, adding);
  }

  private packedIds(leaves: readonly Leaf[], adding: boolean): Int32Array {
    const { rows, findable } = this.packed(leaves, adding);
    return this.words.idsOf(rows, this.words.width, findable, leaves[0].length, adding);
  }

  /** The address of the rows' packed keys, and which of those the table can have. */
  private packed(leaves: readonly Leaf[], adding: boolean): { readonly rows: number; readonly findable: Validity } {
    const kernels = keyRowsKernels();
    const [{ length }] = leaves;
    const hasNulls = leaves.map((leaf) => leaf.form === "fixed" && firstNull(leaf.validity, length) >= 0);
    if (adding) for (const [i, field] of this.fields.entries()) if (hasNulls[i]) field.flag ??= this.keyBytes++;
    this.words.widen(wholeWords(this.keyBytes));
    const stride = this.words.width;
    const rows = (stride > this.fields.reduce((sum, { width }) => sum + width, 0) ? allocateZeroed : allocate)(
      Uint8Array,
      stride * length,
    ).byteOffset;
    /** A null in a field that has never held one cannot be found. */
    let findable: Validity = null;
    for (const [i, { offset, width, strings, flag }] of this.fields.entries()) {
      const leaf = leaves[i];
      const values = strings ? stringIds(strings, leaf as BytesVector, adding) : (leaf as FixedVector).values;
      kernels.copyFields(addressOf(values), width, rows + offset, stride, width, length);
      if (!hasNulls[i]) continue;
      if (flag === undefined) findable = bothValid(findable, leaf.validity, length);
      else kernels.markNulls(addressOf(leaf.validity), length, rows + offset, width, rows + flag, stride);
    }
    return { rows, findable };
  }

  private keep({ columns }: Batch, rows: Uint32Array): void {
    for (const [i, originals] of this.originals.entries()) originals?.append(gather(columns[i], rows));
  }

  private leaf({ type, offset, width, strings, flag }: Field, start: number, length: number): Leaf {
    if (this.onlyStrings) return this.onlyStrings.strings(type, idsFrom(start, length));
    const kernels = keyRowsKernels();
    const stride = this.words.width;
    const rows = this.words.keys.address + start * stride;
    const stored = strings ? INT : type;
    const values = allocate(arrayTypeOf(stored) as ArrayType<FixedValues>, length * strideOf(stored));
    kernels.copyFields(rows + offset, stride, values.byteOffset, width, width, length);
    if (strings) return strings.strings(type, viewAt(Uint32Array, values.byteOffset, length));
    if (flag === undefined)
      return fixedVector(
        type,
        values,
        this.words.nullId < start ? null : this.words.validityOf(idsFrom(start, length)),
      );
    const validity = allocate(Int32Array, wordsFor(length));
    kernels.validityOfFlags(rows + flag, stride, length, validity.byteOffset);
    return fixedVector(type, values, validity);
  }
}

shareClass("key hash table", KeyHashTable);

const copyOfIds = (ids: Int32Array): Int32Array => ids.slice();

const suits = (leaf: Leaf, { strings, width }: Field): boolean =>
  leaf.form === "bytes" ? strings !== undefined : !strings && byteWidthOf(leaf.type) === width;

/** The numbers from `start` on. It runs in a region. */
export function idsFrom(start: number, length: number): Uint32Array {
  const ids = allocate(Uint32Array, length);
  gatherKernels().countFrom(start, length, ids.byteOffset);
  return ids;
}

/** The address of the values, widened to a word each if they are narrower. */
function asWords({ type, values, length }: FixedVector): number {
  if (byteWidthOf(type) >= 8) return addressOf(values);
  const words = allocate(BigInt64Array, length).byteOffset;
  integersKernels().widen(addressOf(values), values.BYTES_PER_ELEMENT, 0, length, words, 8);
  return words;
}

const stringIds = (table: StringNumbering, strings: BytesVector, adding: boolean): Int32Array =>
  idsByCodes(table, [strings], adding, (rows) => table.idsOf(gather(strings, rows) as BytesVector, adding)) ??
  table.idsOf(strings, adding);

/** The rows at which `add` took a table's size from `before` to `after`. It runs in a region. */
export function firstRows(ids: Int32Array, before: number, after: number): Uint32Array {
  const rows = allocate(Uint32Array, after - before);
  keyRowsKernels().firstRows(addressOf(ids), before, after, rows.byteOffset);
  return rows;
}
