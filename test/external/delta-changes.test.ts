/** deltalake reads each version that seeded changes make. */
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { COLUMNS, changesOf, STORAGES } from "../support/changes.ts";
import { folderWith } from "../support/command.ts";

const python = process.env.ROWLESS_DELTA_PYTHON;
if (!python) throw new Error("set ROWLESS_DELTA_PYTHON to a Python with deltalake 1.5.0");

const ALL = "SELECT id, v, p FROM t ORDER BY id, v NULLS LAST, p";
const READ = `import sys, json, deltalake, pyarrow
for version in sys.argv[2:]:
    query = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(sys.argv[1], version=int(version)))
    print(json.dumps(pyarrow.table(query.execute("${ALL}").read_all()).to_pylist()), flush=True)`;

for (const name of ["rewritten files", "deletion vectors"]) {
  test(`with ${name}`, async () => {
    const [db, folder, versions] = [new Rowless(), folderWith({}), new Map()];
    await db.query(`CREATE TABLE t ${COLUMNS} ${STORAGES[name](folder)}`);
    for (const statement of [...changesOf(11, 20), "OPTIMIZE t"]) {
      await db.query(statement);
      versions.set(
        `${readdirSync(join(folder, "_delta_log")).filter((file) => file.endsWith(".json")).length - 1}`,
        await db.rows(ALL),
      );
    }
    assert.ok(versions.size > 10);
    const printed = execFileSync(python, ["-c", READ, folder, ...versions.keys()], { encoding: "utf8" });
    assert.equal(
      printed
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
      [...versions.values()],
    );
  });
}

test.run();
