/** Each case pairs a query with another that stands for its rewriting. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { verify } from "../../src/session/verify/index.ts";

const SETUP = `CREATE TABLE t (a INT, g INT); CREATE TABLE w (a INT NOT NULL); CREATE TABLE free (a INT);
  CREATE TABLE f (x DOUBLE); CREATE FUNCTION next() RETURNS INT;
  INSERT INTO t VALUES (1, 0), (2, 0), (3, 1), (NULL, 1); INSERT INTO f VALUES (0.1), (0.2), (0.3);`;
const J = "t JOIN (VALUES (0), (1)) k(h) ON g = h";
const TURNED = "(SELECT * FROM t ORDER BY a DESC NULLS FIRST) r";
const BACK = "(SELECT x FROM f ORDER BY x DESC) r";

const CASES: readonly [kind: string, before: string, after: string][] = [
  ["same", "SELECT a FROM t", "SELECT a + 0 FROM t"],
  ["different", "SELECT a FROM t", `SELECT a FROM ${TURNED}`],
  ["different", "SELECT a FROM t LIMIT 1", `SELECT a FROM ${TURNED} LIMIT 1`],
  ["different", "SELECT a FROM t", "SELECT a FROM t WHERE a > 0"],
  ["same", `SELECT a FROM ${J}`, `SELECT a FROM ${TURNED}`],
  ["different", `SELECT a FROM ${J}`, "SELECT a + 1 FROM t"],
  ["different", `SELECT g FROM ${J}`, "VALUES (0), (0), (0), (1)"],
  ["inconclusive", `SELECT a FROM ${J} ORDER BY g`, `SELECT a FROM ${TURNED} ORDER BY g`],
  ["different", `SELECT a FROM ${J} ORDER BY g`, "SELECT a FROM t ORDER BY g DESC"],
  ["inconclusive", `SELECT a FROM ${J} LIMIT 2`, "VALUES (3), (1)"],
  ["different", `SELECT a FROM ${J} LIMIT 2`, "VALUES (3), (9)"],
  ["inconclusive", `SELECT a FROM ${J} ORDER BY g LIMIT 2 OFFSET 1`, "VALUES (1), (3)"],
  ["different", `SELECT a FROM ${J} ORDER BY g LIMIT 1`, "VALUES (3)"],
  ["inconclusive", `SELECT max(a) FROM (SELECT a FROM ${J} LIMIT 2) s`, "VALUES (3)"],
  ["different", `SELECT max(a) FROM (SELECT a FROM ${J} ORDER BY g LIMIT 2) s`, "VALUES (3)"],
  ["inconclusive", `SELECT a FROM t WHERE a IN (SELECT a FROM ${J} LIMIT 1)`, "VALUES (3)"],
  ["inconclusive", "SELECT sum(x) FROM f", `SELECT sum(x) FROM ${BACK}`],
  ["inconclusive", "SELECT 1 FROM f HAVING sum(x) > 0.6", `SELECT 1 FROM ${BACK} HAVING sum(x) > 0.6`],
  ["different", "SELECT sum(x) FROM f", "SELECT sum(x) * 1.0001 FROM f"],
  ["inconclusive", "SELECT next() FROM t", "SELECT next() + 0 FROM t"],
  ["different", "SELECT next() FROM t", "SELECT next() + 1 FROM t"],
  ["noted", "SELECT 1 div g FROM t", "SELECT 1 div 1 FROM t"],
  ["different", "SELECT 1 div 1 FROM t", "SELECT 1 div g FROM t"],
  ["different", `SELECT 1 div 1 FROM ${J} LIMIT 2`, "SELECT 1 div g FROM t"],
  ["different", "INSERT INTO w SELECT a FROM t", "INSERT INTO free SELECT a FROM t"],
  ["different", "INSERT INTO w SELECT a FROM t", `INSERT INTO w SELECT a FROM ${TURNED}`],
  ["inconclusive", `INSERT INTO w SELECT a FROM ${J}`, `INSERT INTO w SELECT a FROM ${TURNED}`],
];

for (const [kind, before, after] of CASES)
  test(`${kind}: ${before} → ${after}`, async () => {
    let calls = 0;
    const compilation = await compile({ text: `${SETUP} ${before}; ${after}` }, { functions: { next: () => calls++ } });
    const [ofT, ofF, one, other] = compilation.plans;
    const paired = { ...one, trace: { ...one.trace, after: other.trace.before, fired: [] } };
    const verdicts = [];
    for await (const verdict of verify({ ...compilation, plans: [ofT, ofF, paired, other] })) verdicts.push(verdict);
    assert.is(verdicts[2].kind, kind, verdicts[2].detail);
  });

test.run();
