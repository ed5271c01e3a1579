/**
 * Which columns of a Parquet file DuckDB reads with the values that rowless reads. Only the forms that are listed here
 * pass, so rowless's own reader gets whatever is unusual or new.
 */

import { canReadAs } from "../../columnar/arrow/readable.ts";
import { fieldsOf } from "../../columnar/arrow/types.ts";
import { bytesOf } from "../../common/byte-source.ts";
import { memoized } from "../../common/memoized.ts";
import { containsType, type DataType, type Field, isInteger, nameKey, sameType } from "../../expr/types.ts";
import { elementOf } from "../../functions/coercion.ts";
import { withFormat } from "../../storage/formats/index.ts";
import { mayHaveChecksums, passChecksums } from "../../storage/formats/parquet/decode/checksums.ts";
import { decodeElements, type Element } from "../../storage/formats/parquet/elements.ts";
import {
  type Chunk,
  CODEC,
  decodeFooter,
  ENCODING,
  type Footer,
  footerStart,
  PHYSICAL,
  REPETITION,
  statisticsOf,
  TAIL,
} from "../../storage/formats/parquet/footer.ts";
import { type SchemaNode, schemaOf } from "../../storage/formats/parquet/schema.ts";
import type { Struct } from "../../storage/formats/parquet/thrift.ts";
import { trustedChunkStatistics } from "../../storage/formats/parquet/writer-quirks.ts";
import { openFile } from "../../storage/stores/index.ts";
import { StampedCache } from "../../storage/stores/stamped-cache.ts";
import type { StoredFile } from "../../storage/stores/store.ts";
import { castTo, literalSql, quoted, typeText } from "./sql/text.ts";

export interface ParquetColumns {
  /** DuckDB casts every file of a `read_parquet` to the first one's types, so only files with equal keys may share one. */
  readonly schemaKey: string;
  /** The field's values as SQL. Undefined if DuckDB might give others. */
  sqlOf(field: Field): string | undefined;
  /** Whether the pages of these fields match their checksums, if they have any. */
  areIntact(fields: readonly Field[]): Promise<boolean>;
}

/** DuckDB renames a field whose name is empty or taken, and keeps a byte-order mark, which rowless drops. */
const hasPlainNames = (elements: readonly Element[]): boolean =>
  new Set(elements.map(({ name }) => nameKey(name))).size === elements.length &&
  elements.every(({ name, children }) => /^[^\p{Cc}\ufeff\ufffd]+$/u.test(name) && hasPlainNames(children));

/** Members of `LogicalType` and values of `ConvertedType`: strings, lists, decimals, dates, timestamps and integers. */
const PLAIN_LOGICAL_TYPES = ["field_1", "field_3", "field_5", "field_6", "field_8", "field_10"];
const PLAIN_CONVERTED_TYPES = [0, 3, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18];

/** rowless gives the stored bytes of a UUID, a geometry or a variant, and DuckDB decodes them. */
const hasPlainAnnotation = ({ field_6: converted, field_10: logical }: Struct): boolean =>
  (converted === undefined || PLAIN_CONVERTED_TYPES.includes(converted as number)) &&
  Object.keys(logical ?? {}).every((member) => PLAIN_LOGICAL_TYPES.includes(member));

/** Whether Parquet's own types say that the leaf is a `type`. DuckDB does not read the Arrow schema in a footer. */
function isPlainLeaf({ physical, annotation }: Element, type: DataType): boolean {
  if (isInteger(type)) {
    if (annotation?.kind !== "integer") return !annotation;
    return annotation.bits === 64
      ? physical === PHYSICAL.int64
      : physical === PHYSICAL.int32 && [8, 16, 32].includes(annotation.bits);
  }
  switch (type.kind) {
    case "boolean":
    case "float":
    case "double":
    case "binary":
      return !annotation;
    case "string":
    case "date":
    case "decimal":
      return annotation?.kind === type.kind;
    case "timestamp":
      return physical === PHYSICAL.int96 ? !annotation : annotation?.kind === "timestamp" && type.unit !== "ns";
    default:
      return false;
  }
}

/** Readers disagree about the old forms of a list, so only the standard three levels pass. */
function isPlainShape(element: Element, type: DataType): boolean {
  const { repetition, annotation, children } = element;
  if (repetition === REPETITION.repeated) return false;
  if (type.kind === "struct")
    return !annotation && type.fields.every((field, i) => isPlainShape(children[i], field.type));
  const item = elementOf(type);
  if (!item) return isPlainLeaf(element, type);
  return (
    children[0].name === "list" && children[0].children.length === 1 && isPlainShape(children[0].children[0], item)
  );
}

/**
 * DuckDB skips rows by any statistics, even those that their writer is known to get wrong. Old writers also found the
 * bounds of bytes and unsigned integers by signed comparison.
 */
function hasSoundBounds(chunk: Chunk, node: SchemaNode, footer: Footer): boolean {
  const { min, max, signedMin, signedMax, nulls } = statisticsOf(chunk);
  const trusted = trustedChunkStatistics(footer, chunk, node);
  if ((max ?? signedMax) && !(trusted.max ?? trusted.signedMax)) return false;
  if (Number(nulls) === chunk.valueCount && trusted.nulls !== nulls) return false;
  const { annotation } = node.leaf as Element;
  const isBytes = chunk.physical === PHYSICAL.bytes || chunk.physical === PHYSICAL.fixed;
  const isUnsigned = isBytes || (annotation?.kind === "integer" && !annotation.signed);
  return !isUnsigned || !((signedMin && !min) || (signedMax && !max));
}

/** DuckDB lacks the deprecated LZ4, and splits the bytes only of floats. */
function canDecode({ obstacle, codec, physical, metadata }: Chunk): boolean {
  const isSplit = (metadata.field_2 as number[] | undefined)?.includes(ENCODING.byteStreamSplit);
  return !obstacle && codec !== CODEC.lz4 && (!isSplit || physical === PHYSICAL.float || physical === PHYSICAL.double);
}

const leavesOf = (node: SchemaNode): SchemaNode[] => (node.leaf ? [node] : node.children.flatMap(leavesOf));

function hasPlainPages(footer: Footer, index: number, node: SchemaNode): boolean {
  return leavesOf(node).every((leaf, i) => {
    const chunks = footer.groups.map((group) => group.chunk(footer.columns[index].leaves[i]));
    return !leaf.calendar && chunks.every((chunk) => canDecode(chunk) && hasSoundBounds(chunk, leaf, footer));
  });
}

/** DuckDB's casts shift a timestamp by the session's zone, match a struct's fields by their own rules, and do not round to infinity. */
function castsAlike(stored: DataType, wanted: DataType): boolean {
  if (!canReadAs(stored, wanted)) return false;
  if (wanted.kind === "timestamp") return true;
  if (containsType(wanted, ({ kind }) => kind === "timestamp")) return false;
  if (wanted.kind === "vector") return elementOf(stored)?.kind === wanted.element;
  return sameType(stored, wanted) || !containsType(wanted, ({ kind }) => kind === "struct" || kind === "vector");
}

/** A timestamp may be stored with or without its zone. The two that DuckDB takes for infinite have no epoch. */
const converted = (column: string, type: DataType): string =>
  type.kind === "timestamp"
    ? `coalesce(make_timestamp${type.zoned ? "tz" : ""}(epoch_us(${column})), ${castTo(type, column)})`
    : `${column}::${typeText(type)}`;

async function describe(file: StoredFile): Promise<{ footer: Footer; nodes: SchemaNode[] }> {
  return withFormat(file, "parquet", async () => {
    const footer = decodeFooter(await bytesOf(file, footerStart(await bytesOf(file, -TAIL), file.size)));
    return { footer, nodes: schemaOf(footer) };
  });
}

const knownFiles = new StampedCache<ParquetColumns | undefined>(256);

/** Returns undefined if DuckDB must not open the file at all. */
export async function parquetColumnsOf(path: string): Promise<ParquetColumns | undefined> {
  const file = await openFile(path);
  return knownFiles.get(path, file.stamp, () => readColumns(file));
}

async function readColumns(file: StoredFile): Promise<ParquetColumns | undefined> {
  const { footer, nodes } = await describe(file);
  const elements = footer.columns.map(decodeElements);
  const hidesVirtualColumn = elements.some(({ name }) => /^file_(index|row_number)$/i.test(name));
  if (elements.length === 0 || hidesVirtualColumn || !hasPlainNames(elements) || footer.metadata.has("geo"))
    return undefined;
  const fields = fieldsOf(nodes.map(({ field }) => field));
  const positions = new Map(fields.map(({ name }, i) => [nameKey(name), i]));
  const annotations = footer.columns.map((column) => column.elements.map((it) => [it.field_6, it.field_10]));
  const firstChunk = footer.groups.find(({ rows }) => rows > 0)?.chunk(0);
  const hasChecksums = firstChunk !== undefined && (await mayHaveChecksums(file, firstChunk));
  const isPlain = memoized((stored: Field): boolean => {
    const index = fields.indexOf(stored);
    return (
      footer.columns[index].elements.every(hasPlainAnnotation) &&
      isPlainShape(elements[index], stored.type) &&
      hasPlainPages(footer, index, nodes[index])
    );
  });
  return {
    schemaKey: JSON.stringify([elements, annotations], (_, value) => (typeof value === "bigint" ? `${value}` : value)),
    sqlOf({ name, type }) {
      const index = positions.get(nameKey(name));
      if (index === undefined || fields[index].type.kind === "null") return literalSql(null, type);
      const stored = fields[index];
      return isPlain(stored) && castsAlike(stored.type, type) ? converted(quoted(stored.name), type) : undefined;
    },
    async areIntact(wanted) {
      if (!hasChecksums) return true;
      const indexes = wanted.flatMap(({ name }) => positions.get(nameKey(name)) ?? []);
      const leaves = indexes.flatMap((index) => footer.columns[index].leaves);
      const chunks = footer.groups.flatMap((group) => (group.rows > 0 ? leaves.map((leaf) => group.chunk(leaf)) : []));
      return passChecksums(file, chunks);
    },
  };
}
