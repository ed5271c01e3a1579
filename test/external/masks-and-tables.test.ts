import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { RowMask } from "../../src/mask/row-mask.ts";
import { schemaAt } from "../../src/storage/schema.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder of sample masks and tables");
const read = (path: string): Buffer => readFileSync(join(corpus, path));

test("reads and writes the masks that Lance decodes", () => {
  const names = readdirSync(join(corpus, "masks")).filter((name) => name.endsWith(".bin"));
  assert.ok(names.length > 0);
  for (const name of names) {
    const bytes = read(`masks/${name}`);
    const expected = JSON.parse(read(`masks/${name.replace(".bin", ".json")}`).toString());
    const addresses: bigint[] = expected.addresses.map(BigInt);
    const fragments: bigint[] = expected.fullFragments.map(BigInt);
    const mask = RowMask.fromBytes(bytes, "allow");
    assert.is(mask.size, BigInt(addresses.length + fragments.length * 2 ** 32), name);
    assert.ok(
      addresses.concat(fragments.map((id) => (id << 32n) | 77n)).every((at) => mask.has(at)),
      name,
    );
    assert.equal(Buffer.from(mask.toBytes()), bytes, name);
    if (expected.byteIdenticalToLanceOutput) assert.equal(Buffer.from(RowMask.allow(addresses).toBytes()), bytes, name);
  }
});

test("the mask of the odd digits has as many rows as NumPy counted", () => {
  const { allow } = JSON.parse(read("tables/expected.json").toString());
  assert.is(RowMask.fromBytes(read("tables/odd-labels.mask"), "allow").size, BigInt(allow.count));
});

test("reads the schemas that pyarrow wrote, in Parquet and in LZ4 Feather", async () => {
  for (const name of ["digits", "digits/part-1.parquet", "digits.feather"]) {
    const { fields } = await schemaAt(join(corpus, "tables", name), null);
    assert.equal(
      fields.map((field) => field.name),
      ["id", "label", "ink", "pixels"],
    );
    assert.equal(fields[3].type, { kind: "vector", dimension: 64, element: "float" });
  }
  const { fields } = await schemaAt(join(corpus, "tables/nulls/schema-says-not-null.arrow"), null);
  assert.not.ok(fields.some((field) => field.notNull));
});

test("vectors that pyarrow stored as float16 and as int8 are searched", async () => {
  for (const name of ["half", "byte"]) {
    const db = new Rowless({ tables: { t: join(corpus, "cases", "search", `${name}-vectors.parquet`) } });
    assert.equal(await db.rows("SELECT pier FROM t ORDER BY l2_distance(shape, [0, 2]) LIMIT 1"), [{ pier: 3 }]);
  }
});

test.run();
