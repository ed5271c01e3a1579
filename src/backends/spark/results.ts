/** Spark's Arrow batches as rowless's, and the other way round. */

import { ipc } from "../../columnar/arrow/ipc/read.ts";
import { valuesOf, vectorOf } from "../../columnar/values.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { containsType, type DataType } from "../../expr/types.ts";
import { storedVector } from "../../storage/tables/delta/stored-form.ts";
import type { Response } from "./connect/protocol.ts";
import { sparkType } from "./sql/text.ts";

const hasUnsigned = (type: DataType): boolean => containsType(type, ({ kind }) => kind === "ubigint");

/** A decimal with no fraction and an unsigned integer are one value in JavaScript. */
const retyped = (vector: ColumnVector, type: DataType): ColumnVector => vectorOf(valuesOf(vector), type);

export function toSparkVector(vector: ColumnVector): ColumnVector {
  const plain = storedVector(vector);
  return hasUnsigned(plain.type) ? retyped(plain, sparkType(plain.type)) : plain;
}

const malformed = (): RowlessError => new RowlessError("engine", "Spark sent a batch that is incomplete or malformed");

/** Each whole Arrow stream among the responses, with the number of rows that Spark says it has. */
export async function* readArrowStreams(
  responses: AsyncIterable<Response>,
): AsyncGenerator<{ stream: Blob; rows: number }> {
  let chunks: Uint8Array[] = [];
  for await (const { arrowBatch } of responses) {
    if (!arrowBatch) continue;
    const { data = new Uint8Array(), rowCount = 0, chunkIndex = 0, numChunksInBatch = 1 } = arrowBatch;
    if (chunkIndex !== chunks.length) throw malformed();
    chunks.push(data);
    if (chunks.length < numChunksInBatch) continue;
    yield { stream: new Blob(chunks as Uint8Array<ArrayBuffer>[]), rows: rowCount };
    chunks = [];
  }
  if (chunks.length > 0) throw malformed();
}

export async function* readSparkBatches(
  responses: AsyncIterable<Response>,
  types: readonly DataType[],
): AsyncGenerator<Batch> {
  const columns = types.map((type, index) => ({ index, type: hasUnsigned(type) ? sparkType(type) : type }));
  for await (const { stream, rows } of readArrowStreams(responses)) {
    const { groups } = await ipc.open(stream).catch(() => Promise.reject(malformed()));
    if (groups.reduce((sum, { length }) => sum + length, 0) !== rows) throw malformed();
    for (const { length, read } of groups) {
      const vectors = columns.length === 0 ? [] : await read(columns);
      yield {
        length,
        columns: vectors.map((vector, i) => (hasUnsigned(types[i]) ? retyped(vector, types[i]) : vector)),
      };
    }
  }
}
