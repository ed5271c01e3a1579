import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RowlessError } from "../../src/common/errors.ts";
import type { Expr } from "../../src/expr/expr.ts";
import { sameExpr } from "../../src/expr/tree.ts";
import { printExpr } from "../../src/plan/print/expr.ts";
import { bind, TYPES } from "../support/expressions.ts";

const LITERALS = `NULL; TRUE; 0; -1; 300; 1Y; 5L; 9223372036854775808; 1.5; 0.1; 0.5F; 1e10; -0D; '1'; 'a'; '2020-01-01';
  DATE '2020-01-01'; TIMESTAMP '2020-01-01 10:00:00'; X'61'; [1, 2]; [0.1, 2]; []; CAST(NULL AS INT)`;

const FORMS = `? + ?; ? - ?; ? * ?; ? / ?; ? div ?; ? % ?; -?; ? || ?; ? = ?; ? < ?; ? <=> ?; ? IS NULL; ? IN (?, ?); ? NOT IN (?);
  ? BETWEEN ? AND ?; ? LIKE ?; ? AND ?; NOT ?; CASE ? WHEN ? THEN ? END; if(ok, ?, ?); coalesce(?, ?); nullif(?, ?);
  greatest(?, ?); round(?, 1); floor(?); pmod(?, ?); [?, ?]; ?[?]; struct(?); array_contains(?, ?); l2_distance(?, ?);
  substring(?, ?); date_trunc('day', ?); CAST(? AS STRING); CAST(? AS FLOAT); CAST(? AS DECIMAL(5, 1)); TRY_CAST(? AS INT)`;

const oneOf = (list: string) => fc.constantFrom(...list.split(";").map((item) => item.trim()));

const formOver = (operand: fc.Arbitrary<string>) =>
  fc.tuple(oneOf(FORMS), fc.tuple(operand, operand, operand)).map(([form, operands]) => {
    let next = 0;
    return form.replaceAll("?", () => `(${operands[next++]})`);
  });

const leaf = fc.oneof(fc.constantFrom(...Object.keys(TYPES)), oneOf(LITERALS));

function bindIfWellTyped(text: string): Expr[] {
  try {
    return [bind(text)];
  } catch (error) {
    if (error instanceof RowlessError && ["type", "unsupported"].includes(error.code)) return [];
    throw error;
  }
}

test("any expression is refused, or prints as text that binds to the same expression", () => {
  const texts = fc.sample(formOver(fc.oneof(leaf, leaf, formOver(leaf))), { seed: 2, numRuns: 10_000 });
  const bound = texts.flatMap(bindIfWellTyped);
  const changed = bound.filter((expr) => !bindIfWellTyped(printExpr(expr)).some((again) => sameExpr(again, expr)));
  assert.ok(bound.length > 2000);
  assert.equal(
    changed.map((expr) => printExpr(expr)),
    [],
  );
});

test.run();
