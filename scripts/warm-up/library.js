// Typical first uses of the library, after which V8's compiled form of it is saved.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Rowless } from "../../dist/index.js";
import { script } from "../../dist/launcher.js";

const at = (name) => join(process.argv[2], name);
const tables = { docs: at("docs"), items: at("items.parquet"), sales: at("sales.parquet"), files: at("files") };
const db = new Rowless({ tables });
await db.query("SELECT id, body FROM docs WHERE id >= :least ORDER BY cosine_distance(v, :q) LIMIT 10", {
  params: { least: 1, q: Float32Array.of(1, 2) },
});
await db.rows("SELECT id, bm25(body, :text) AS score FROM docs ORDER BY score DESC LIMIT 10", {
  params: { text: "text 7 8", tenant: 1 },
  restrict: { docs: "tenant = :tenant" },
});
await db.query(readFileSync("scripts/warm-up/report.sql", "utf8"));
await db.query("SELECT body, part, sum(id) FROM files GROUP BY 1, 2");
writeFileSync("dist/library.cjs.cache", script.createCachedData());
