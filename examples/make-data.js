// Writes the made-up data beside this script: two Parquet files of articles, a mask over them, and a query vector.
import { mkdirSync, writeFileSync } from "node:fs";
import { Field, FixedSizeList, Float32, Int64, Table, tableToIPC, Utf8, vectorFromArray } from "apache-arrow";
import * as parquet from "parquet-wasm/node";
import roaring from "roaring";

const [FILES, ROWS, DIMENSIONS] = [2, 20, 4];
const TOPICS = ["Tides", "Glaciers", "Orchards", "Bridges", "Comets"];
const LANGUAGES = ["en", "en", "de", "fr"];

const beside = (name) => new URL(name, import.meta.url);
const embeddingOf = (id) =>
  Array.from({ length: DIMENSIONS }, (_, i) => Number(Math.sin((id + 1) * (i + 1)).toFixed(3)));
const uint32 = (value) => Buffer.from(Uint32Array.of(value).buffer);

mkdirSync(beside("docs"), { recursive: true });
const mask = [uint32(FILES)];
for (let fragment = 0; fragment < FILES; fragment++) {
  const offsets = Array.from({ length: ROWS }, (_, offset) => offset);
  const column = (type, valueOfId) =>
    vectorFromArray(
      offsets.map((offset) => valueOfId(fragment * ROWS + offset)),
      type,
    );
  const table = new Table({
    id: column(new Int64(), BigInt),
    title: column(new Utf8(), (id) => `${TOPICS[id % TOPICS.length]}, part ${Math.floor(id / TOPICS.length) + 1}`),
    lang: column(new Utf8(), (id) => LANGUAGES[id % LANGUAGES.length]),
    embedding: column(new FixedSizeList(DIMENSIONS, new Field("item", new Float32(), true)), embeddingOf),
  });
  const bytes = parquet.writeParquet(parquet.Table.fromIPCStream(tableToIPC(table, "stream")));
  writeFileSync(beside(`docs/part-${fragment}.parquet`), bytes);

  // Lance's tree map: the number of fragments, then each one's id, its bitmap's size, and the bitmap.
  const bitmap = new roaring.RoaringBitmap32(offsets.filter((offset) => offset % 3 !== 0)).serialize("portable");
  mask.push(uint32(fragment), uint32(bitmap.length), bitmap);
}
writeFileSync(beside("eligible.mask"), Buffer.concat(mask));
writeFileSync(beside("query.json"), `${JSON.stringify(embeddingOf(4))}\n`);
