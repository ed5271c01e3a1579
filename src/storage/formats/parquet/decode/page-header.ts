/** The header that comes before each page. */
import { check } from "../../../../columnar/arrow/data.ts";
import { ENCODING, PAGE_TYPE } from "../footer.ts";
import { ShallowStruct } from "../thrift-reader.ts";

interface Sizes {
  readonly headerSize: number;
  /** The size of what follows the header. */
  readonly storedSize: number;
  readonly uncompressedSize: number;
  /** The CRC-32 of what follows the header, if the writer gave one. */
  readonly checksum: number | undefined;
}

export interface DictionaryHeader extends Sizes {
  readonly kind: "dictionary";
  readonly count: number;
}

export interface DataHeader extends Sizes {
  readonly kind: "data";
  /** The number of values, nulls and empty lists together. */
  readonly count: number;
  readonly encoding: number;
  /** Version 1 compresses its levels with its values. Version 2 keeps them apart. */
  readonly levels:
    | { readonly version: 1; readonly repetitionEncoding: number; readonly definitionEncoding: number }
    | { readonly version: 2; readonly repetitionSize: number; readonly definitionSize: number };
  readonly isCompressed: boolean;
}

export type PageHeader = DictionaryHeader | DataHeader | (Sizes & { readonly kind: "other" });

/** Writers end a page at about a megabyte, or DuckDB at a hundred. */
const MAX_PAGE_VALUES = 2 ** 27;

function sizeOf(value: number, max = 2 ** 31 - 1): number {
  check(value >= 0 && value <= max, "a page header has an impossible size");
  return value | 0;
}

const OUTER = new ShallowStruct();
const INNER = new ShallowStruct();

/** Decodes the header at a position. It throws if the bytes end before the header does. */
export function decodePageHeader(bytes: Uint8Array, position = 0): PageHeader {
  const headerSize = OUTER.read(bytes, position) - position;
  const header = OUTER.fields;
  const page = INNER.fields;
  const type = header[1];
  const uncompressedSize = sizeOf(header[2]);
  const storedSize = sizeOf(header[3]);
  const checksum = Number.isNaN(header[4]) ? undefined : header[4] >>> 0;
  if (type === PAGE_TYPE.dictionary) {
    INNER.read(bytes, OUTER.positionOf(7));
    check(page[2] === ENCODING.plain || page[2] === ENCODING.plainDictionary, "a dictionary is not plain");
    const count = sizeOf(page[1], MAX_PAGE_VALUES);
    return { kind: "dictionary", headerSize, uncompressedSize, storedSize, checksum, count };
  }
  const isFirstVersion = type === PAGE_TYPE.data;
  if (!isFirstVersion && type !== PAGE_TYPE.dataV2)
    return { kind: "other", headerSize, uncompressedSize, storedSize, checksum };
  INNER.read(bytes, OUTER.positionOf(isFirstVersion ? 5 : 8));
  return {
    kind: "data",
    headerSize,
    uncompressedSize,
    storedSize,
    checksum,
    count: sizeOf(page[1], MAX_PAGE_VALUES),
    encoding: sizeOf(page[isFirstVersion ? 2 : 4]),
    levels: isFirstVersion
      ? { version: 1, definitionEncoding: sizeOf(page[3]), repetitionEncoding: sizeOf(page[4]) }
      : { version: 2, definitionSize: sizeOf(page[5]), repetitionSize: sizeOf(page[6]) },
    isCompressed: isFirstVersion || page[7] !== 0,
  };
}
