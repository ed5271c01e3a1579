// Writes the tables that the warm-ups read into a folder.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Rowless } from "../../dist/index.js";

const folder = process.argv[2];
const docs = join(folder, "docs");
const rows = Array.from({ length: 2500 }, (_, id) => ({
  id,
  body: `text ${id}`,
  v: [id % 50, id / 50],
  tenant: id % 2,
}));

await new Rowless({ tables: { rows } }).query(`
  CREATE TABLE docs (id INT, body STRING, v VECTOR(2), tenant INT) USING delta LOCATION '${docs.replaceAll("'", "''")}';
  INSERT INTO docs SELECT * FROM rows;
  CREATE INDEX near ON docs USING ivf (v) WITH (metric = 'cosine');
  CREATE INDEX words ON docs USING fts (body)`);

await new Rowless({ tables: { rows } }).query(`
  CREATE TABLE parts (id INT, body STRING, part INT) USING delta PARTITIONED BY (part) LOCATION '${join(folder, "parts").replaceAll("'", "''")}';
  INSERT INTO parts SELECT id, 'kind ' || CAST(id % 5 AS STRING), id % 12 FROM rows`);
cpSync(join(folder, "parts"), join(folder, "files"), {
  recursive: true,
  filter: (path) => !path.endsWith("_delta_log"),
});

const QUERIES = {
  items:
    "SELECT id, 'item ' || CAST(id AS STRING) AS name, 'kind ' || CAST(id % 5 AS STRING) AS kind FROM docs WHERE id < 100",
  sales: `SELECT CAST(id AS BIGINT) AS id, id % 97 AS item, id % 7 AS quantity, CAST(id % 31 AS DECIMAL(7, 2)) AS price,
    date_add(DATE '2020-01-01', id % 90) AS day FROM docs`,
};
for (const [name, query] of Object.entries(QUERIES)) {
  const output = join(folder, `${name}.parquet`);
  execFileSync(process.execPath, ["dist/cli.cjs", "run", "--table", `docs=${docs}`, "-c", query, "--output", output]);
}
