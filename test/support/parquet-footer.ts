/** Writes a decoded footer again, so that a test can change what a file says of itself. */
import { type Chunk, ENCODING, type Footer, type Group, MAGIC } from "../../src/storage/formats/parquet/footer.ts";
import { encodeStruct, type Struct } from "../../src/storage/formats/parquet/thrift.ts";

const bytesOfText = (text: string): Uint8Array => Buffer.from(text, "latin1");

/** An encoded chunk leaves out whatever points outside the pages: indexes and Bloom filters. */
function encodedChunk({ start, metadata }: Chunk): Struct {
  const { field_1, field_3, field_4, field_5, field_6, field_7, field_12, field_13 } = metadata;
  // Some writers list no encodings, and an empty list would be written without its type.
  const field_2 = (metadata.field_2 as number[] | undefined)?.length ? metadata.field_2 : [ENCODING.plain];
  const data = metadata.field_9 as bigint;
  const dictionary = metadata.field_11 as bigint | undefined;
  const dictionarySize = dictionary && dictionary < data ? data - dictionary : 0n;
  const pages = { field_9: BigInt(start) + dictionarySize, field_11: dictionarySize ? BigInt(start) : undefined };
  return {
    field_2: 0n,
    field_3: { field_1, field_2, field_3, field_4, field_5, field_6, field_7, ...pages, field_12, field_13 },
  };
}

function encodedGroup(group: Group): Struct {
  const chunks = Array.from({ length: group.leafCount }, (_, leaf) => group.chunk(leaf));
  return {
    field_1: chunks.map(encodedChunk),
    field_2: chunks.reduce((sum, { metadata }) => sum + (metadata.field_6 as bigint), 0n),
    field_3: BigInt(group.rows),
  };
}

/** All that follows the last page of a file. */
export function encodeFooter({ columns, groups, metadata, createdBy, ordered }: Footer): Buffer {
  const body = encodeStruct({
    field_1: 1,
    field_2: [{ field_4: bytesOfText("schema"), field_5: columns.length }, ...columns.flatMap((it) => it.elements)],
    field_3: BigInt(groups.reduce((sum, { rows }) => sum + rows, 0)),
    field_4: groups.map(encodedGroup),
    field_5: Array.from(metadata, ([key, value]) => ({ field_1: bytesOfText(key), field_2: bytesOfText(value) })),
    field_6: bytesOfText(createdBy),
    field_7: ordered ? columns.flatMap(({ leaves }) => leaves.map(() => ({ field_1: {} }))) : undefined,
  });
  return Buffer.concat([body, new Uint8Array(Uint32Array.of(body.length).buffer), MAGIC]);
}
