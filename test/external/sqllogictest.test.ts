/** SQLite's sqllogictest: every query gives the recorded answer. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Table } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder that holds sqllogictest/");

const COUNTS = { "select1.test": 1000, "select2.test": 1000, "select4.test": 2832 };

/** In SQLite `/` of integers is an integer, and nulls sort first. These files order only by position. */
const translate = (query: string): string =>
  query.replaceAll("/", " div ").replace(/ORDER BY [\d,]+/g, (keys) => keys.replace(/\d+/g, "$& NULLS FIRST"));

function valuesOf(table: Table, order: string | undefined): string[] {
  const columns = table.schema.fields.map((_, index) => Array.from(table.getChildAt(index) ?? []));
  const rows = Array.from({ length: table.numRows }, (_, row) =>
    columns.map((column) => String(column[row] ?? "NULL") || "(empty)").join("\n"),
  );
  if (order === "rowsort") rows.sort();
  const values = rows.flatMap((row) => row.split("\n"));
  return order === "valuesort" ? values.sort() : values;
}

function asRecorded(values: readonly string[], recorded: string): string {
  if (!recorded.includes(" values hashing to ")) return values.join("\n");
  const hash = createHash("md5").update(values.map((value) => `${value}\n`).join(""));
  return `${values.length} values hashing to ${hash.digest("hex")}`;
}

for (const [name, expected] of Object.entries(COUNTS)) {
  test(name, async () => {
    const db = new Rowless();
    let passed = 0;
    const wrong: string[] = [];
    for (const record of readFileSync(join(corpus, "sqllogictest", name), "utf8").split(/\n\n+/)) {
      const [header = "", ...lines] = record.trim().split("\n");
      const [kind, , order] = header.split(" ");
      const [text = "", recorded = ""] = lines.join("\n").split(/\n----\n?/);
      // A B-tree index changes no answer.
      if (kind === "statement" && !text.startsWith("CREATE INDEX")) await db.query(text);
      if (kind !== "query") continue;
      try {
        const answer = asRecorded(valuesOf(await db.query(translate(text)), order), recorded);
        if (answer === recorded) passed++;
        else wrong.push(`${text}\ngave ${answer}, not ${recorded}`);
      } catch (error) {
        wrong.push(`${text}\n${error}`);
      }
    }
    assert.is(wrong.length, 0, wrong.slice(0, 3).join("\n\n"));
    assert.is(passed, expected);
  });
}

test.run();
