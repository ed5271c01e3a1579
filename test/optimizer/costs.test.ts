import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "../../src/fuzz/generator/random.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { cheapestJoin } from "../../src/optimizer/costs/join-search.ts";
import { operatorsOf } from "../../src/rules.ts";
import { inProcess } from "../support/command.ts";

const keyed = (rows: number) => tableFromArrays({ k: Int32Array.from({ length: rows }, (_, i) => i) });

const heldTables = ({ after }): string[] =>
  operatorsOf(after)
    .filter(({ kind }) => kind === "Join")
    .map((join) =>
      operatorsOf(join.build === "left" ? join.left : join.right)
        .flatMap((node) => node.table?.name ?? [])
        .join(),
    );

test("dynamic programming finds the cheapest of all trees with no cross product", () => {
  for (let seed = 0; seed < 200; seed++) {
    const random = new Random(seed);
    const sizes = random.some(3, 6, () => 10 ** (1 + random.below(5)));
    const edges = sizes
      .slice(1)
      .map((_, i) => [i + 1, random.below(i + 1)])
      .concat([[0, 2]]);
    const links = edges.map(([a, b]) => ({ set: (1 << a) | (1 << b), share: 10 ** -random.below(5) }));
    const neighbours = sizes.map((_, i) =>
      links.reduce((all, { set }) => (set & (1 << i) ? all | (set ^ (1 << i)) : all), 0),
    );
    const rowsOf = (set: number): number =>
      sizes.reduce((rows, size, i) => (set & (1 << i) ? rows * size : rows), 1) *
      links.reduce((share, link) => ((link.set & set) === link.set ? share * link.share : share), 1);
    const least = (set: number): number => {
      let best = (set & (set - 1)) === 0 ? 0 : Infinity;
      for (let part = (set - 1) & set; part > 0; part = (part - 1) & set) {
        const rest = set ^ part;
        if (part < rest || !links.some((link) => link.set & part && link.set & rest)) continue;
        best = Math.min(best, least(part) + least(rest) + rowsOf(set) + Math.min(rowsOf(part), rowsOf(rest)));
      }
      return best;
    };
    assert.ok(
      Math.abs(cheapestJoin({ neighbours, rowsOf }).cost / least(2 ** sizes.length - 1) - 1) < 1e-9,
      `seed ${seed}`,
    );
  }
});

test("the smaller side is held, and a mask's count decides which that is", async () => {
  const db = new Rowless({ tables: { big: keyed(10_000), small: keyed(100) } });
  for (const from of ["big JOIN small", "small JOIN big", "small LEFT JOIN big", "small SEMI JOIN big"]) {
    const text = `SELECT count(*) FROM ${from} USING (k)`;
    assert.equal(heldTables((await db.plan(text))[0]), ["small"]);
    assert.equal(heldTables((await db.plan(text, { masks: { big: RowMask.allow([1, 2]) } }))[0]), ["big"]);
  }
});

test("a join of many tables is ordered with no cross product, and the same way each time", async () => {
  for (const count of [17, 40]) {
    const names = Array.from({ length: count }, (_, i) => `t${i}`);
    const db = new Rowless({ tables: Object.fromEntries(names.map((name, i) => [name, keyed(5 + ((i * 37) % 90))])) });
    const text = `SELECT count(*) FROM ${names} WHERE ${names
      .slice(0, -1)
      .map((name) => `${name}.k = t${count - 1}.k`)
      .join(" AND ")}`;
    const plan = await db.optimize(text);
    assert.not.match(plan, "cross");
    assert.is(await db.optimize(text), plan);
    assert.is((await db.query(text)).getChildAt(0).get(0), 5n);
  }
});

test("explain shows estimates, and --analyze shows them beside the counts", async () => {
  const args = ["explain", "--table", "docs=examples/docs", "-c", "SELECT id FROM docs WHERE id < 10"];
  assert.match((await inProcess(args)).stdout, /estimated rows\n +10 +Scan docs/);
  assert.match((await inProcess([...args, "--analyze"])).stdout, /estimate +rows .*\n +10 +10 /);
  assert.is(JSON.parse((await inProcess([...args, "--format", "json"])).stdout).plans[0].after.estimate, 10);
  assert.not.match((await inProcess(["explain", "-c", "CREATE TABLE t (a INT); SELECT a FROM t"])).stdout, "estimate");
});

test.run();
