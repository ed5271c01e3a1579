import { check } from "../../../../columnar/arrow/data.ts";
import { fromArrow } from "../../../../columnar/arrow/from.ts";
import { concat } from "../../../../columnar/concat.ts";
import { codedVector } from "../../../../columnar/encoded.ts";
import { allRows } from "../../../../columnar/gather.ts";
import { lengthOf, type Span, subspan } from "../../../../columnar/span.ts";
import { vectorOf } from "../../../../columnar/values.ts";
import type { BytesVector, ColumnVector, Selection } from "../../../../columnar/vector.ts";
import type { DataType } from "../../../../expr/types.ts";
import type { ColumnCursor } from "../../../table.ts";
import type { Element } from "../elements.ts";
import { logicalData } from "../logical.ts";
import type { SchemaNode } from "../schema.ts";
import { assemble, flatValidityOf, leafData, leavesOf, spaced } from "./assemble.ts";
import { type ChunkSource, LeafCursor } from "./leaf-cursor.ts";
import { type CodedValues, type LeafRows, lookUp, type PlainValues } from "./leaf-rows.ts";

/** The size of a coded vector is estimated from its dictionary, which is near enough only if no entry is long. */
const MAX_CODED_BYTES = 256;

export class ParquetCursor implements ColumnCursor {
  readonly #node: SchemaNode;
  readonly #type: DataType;
  readonly #leaves: readonly LeafCursor[];
  /** The chunk's dictionary in the executor's form, once a read has had enough rows to pay for it. */
  #strings: BytesVector | undefined;

  /** There is a source for each leaf. `rows` are all that the cursor may be asked for. */
  constructor(node: SchemaNode, type: DataType, sources: readonly ChunkSource[], rows: Selection) {
    this.#node = node;
    this.#type = type;
    this.#leaves = leavesOf(node).map((leaf, i) => new LeafCursor(leaf, sources[i], rows));
  }

  async read(wanted: Span): Promise<ColumnVector> {
    const counts = await Promise.all(this.#leaves.map((leaf) => leaf.load(wanted)));
    const rows = subspan(wanted, 0, Math.min(...counts));
    const leaves = this.#leaves.map((leaf) => leaf.take(rows));
    const vector =
      (this.#node.leaf && this.#encoded(leaves[0], this.#node.leaf)) ??
      fromArrow(logicalData(assemble(this.#node, leaves), this.#node, this.#type), this.#type);
    check(vector.length === lengthOf(rows), "a column has the wrong number of rows");
    return vector;
  }

  /** A flat column in one of the executor's compact encodings, if one suits. */
  #encoded(rows: LeafRows, element: Element): ColumnVector | undefined {
    const type = this.#type;
    const { values, levelCount: length } = rows;
    if ((type.kind !== "string" && type.kind !== "binary") || values.form !== "coded") return undefined;
    if (values.dictionary.longest > MAX_CODED_BYTES || values.dictionary.count >= length) return undefined;
    this.#strings ??= this.#dictionaryVector(entriesOf(values, element));
    const validity = flatValidityOf(rows);
    return codedVector(
      type,
      { codes: spaced(values.codes, 1, { length, validity }), dictionary: this.#strings },
      validity,
    );
  }

  #dictionaryVector(entries: PlainValues): BytesVector {
    const data = leafData(this.#node, entries, { length: entries.count, validity: null });
    const vector = fromArrow(logicalData(data, this.#node, this.#type), this.#type);
    return concat([vector, vectorOf([null], this.#type)], this.#type) as BytesVector;
  }
}

const entriesOf = ({ dictionary }: CodedValues, element: Element): PlainValues =>
  lookUp(dictionary, allRows(dictionary.count), element);
