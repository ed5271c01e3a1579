import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { and, call, compare, defineRule, filter, literal, operatorsOf, parameter, project } from "../../src/rules.ts";
import { inProcess } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const NOTES = `CREATE TABLE notes (owner STRING, n BIGINT);
  INSERT INTO notes VALUES ('ada', 1), ('bob', 2), ('ada', 3), ('7', 4);`;

const policy = defineRule({
  name: "own-rows",
  summary: "",
  phase: "pushdown",
  on: ["Scan"],
  changesRows: true,
  apply(scan, { newColumn }) {
    if (scan.table.name !== "notes") return undefined;
    const isMine = compare("=", newColumn("owner", { kind: "string" }), parameter("me", { kind: "string" }));
    return { ...scan, refine: scan.refine ? and([isMine, scan.refine]) : isMine };
  },
});

async function withNotes(...rules) {
  const db = new Rowless({ rules });
  await db.query(NOTES);
  return db;
}

const numbers = (table) => Array.from(table.getChildAt(0), Number);

test("a policy restricts every scan, whatever is switched off", async () => {
  const db = await withNotes(policy);
  const params = { me: "ada" };
  for (const [text, expected] of [
    ["SELECT n FROM notes", [1, 3]],
    ["SELECT count(*) FROM notes a, notes b", [4]],
    ["SELECT n FROM notes WHERE n + 1 IN (SELECT n FROM notes)", []],
    ["WITH w AS (SELECT n FROM notes) SELECT n FROM w UNION ALL SELECT n FROM w", [1, 3, 1, 3]],
    ["Scan notes [n] refine=(n > 1)", [3]],
  ])
    for (const disable of [[], ["own-rows"]])
      assert.equal(numbers(await db.query(text, { params, disable })), expected);
});

test("a policy sees a scan that another rule would remove", async () => {
  const db = await withNotes(policy);
  const [{ fired }] = (await db.explain("SELECT n FROM notes WHERE FALSE")).plans;
  assert.match(JSON.stringify(fired[0]), "own-rows");
});

test("a policy's parameter is required, and converted only if nothing is lost", async () => {
  const db = await withNotes(policy);
  await failure(() => db.query("SELECT n FROM notes"), "parameter", /:me has no value/);
  await failure(() => db.query("SELECT n FROM notes WHERE FALSE"), "parameter", /:me has no value/);
  await failure(() => db.query("SELECT n FROM notes", { params: { me: [1, 2] } }), "parameter", /not a STRING/);
  const prepared = await db.prepare("SELECT n FROM notes");
  assert.equal(numbers(await prepared.query({ params: { me: "bob" } })), [2]);
  assert.equal(numbers(await prepared.query({ params: { ME: 7 } })), [4]);
  await failure(() => prepared.query(), "parameter", /:me/);
});

test("--verify and --no-optimize keep a policy", async () => {
  const args = [
    "run",
    "examples/rule/notes.sql",
    "--rules",
    "examples/rule/restrict-to-owner.ts",
    "--param",
    'me="ada"',
  ];
  for (const flags of [["--verify"], ["--no-optimize"], ["--only", "merge-filters"]]) {
    const { status, stdout } = await inProcess([...args, "--format", "jsonl", ...flags]);
    assert.equal([status, stdout], [0, '{"body":"mine"}\n']);
  }
});

test("a policy that blanks a column cannot take a write past NOT NULL", async () => {
  const blank = (node) =>
    project(
      node.input,
      node.items.map(({ column }) => ({ column, expr: literal(null, column.type) })),
    );
  const db = await withNotes({ ...policy, on: ["Project"], apply: blank });
  const insert = "CREATE TABLE kept (n INT NOT NULL);\nWrite kept\n  Project 1 AS n\n    Scan notes [n]";
  await failure(() => db.query(insert), "constraint", /NOT NULL/);
});

test("an author's slips name the rule", async () => {
  const BIGINT = { kind: "bigint" };
  const over = (predicate) => (node) =>
    node.input.kind === "Scan" && !node.input.refine ? filter(node, predicate(node)) : node;
  const n = (node) => node.input.columns.find(({ name }) => name === "n");
  for (const [apply, message] of [
    [over((node) => compare("==", n(node), literal(1n, BIGINT))), /== is no comparison/],
    [over((node) => compare("=", n(node), literal(1, BIGINT))), /number 1 is no value of BIGINT; write a bigint/],
    [over((node) => compare("=", n(node), literal(undefined, BIGINT))), /undefined/],
    [over((node) => compare("=", n(node), literal(1n, "bigint"))), /./],
    [over((node) => compare("=", n(node), 1)), /./],
    [over((node) => compare("=", n(node), parameter(":me", BIGINT))), /without its colon/],
    [over((node) => call("lowr", n(node))), /lowr is not a built-in function/],
    [over((node) => ({ kind: "Call", name: "upper", type: { kind: "boolean" }, args: [n(node)] })), /of upper/],
    [(node) => void Object.assign(node, { count: 0 }), /in place/],
    [(node) => void node.input.columns.reverse(), /in place/],
  ]) {
    const db = await withNotes(defineRule({ name: "slip", summary: "", phase: "simplify", on: ["Limit"], apply }));
    const error = await failure(() => db.query("SELECT * FROM notes LIMIT 1"), "bad-rule", /rule slip /);
    assert.match(error.message, message);
  }
});

test("db.plan gives the trees before and after", async () => {
  const db = await withNotes();
  const plans = await db.plan("SELECT n FROM notes WHERE n > 1; SELECT 1");
  const kinds = (plan) => operatorsOf(plan).map(({ kind }) => kind);
  assert.equal(
    [plans.length, kinds(plans[0].before), kinds(plans[0].after)],
    [2, ["Project", "Filter", "Scan"], ["Scan"]],
  );
  assert.throws(() => plans[0].after.table.columns.pop());
  assert.equal(numbers(await db.query("SELECT n FROM notes")), [1, 2, 3, 4]);
});

const addOwnerTest = (node) => {
  const key = node.kind === "Join" ? "condition" : "predicate";
  const { columns } = operatorsOf(node).find(({ kind }) => kind === "Scan");
  return { ...node, [key]: and([node[key], compare("=", columns[0], literal("7", { kind: "string" }))]) };
};
const addEverywhere = (node) =>
  node.kind === "Filter" || node.kind === "Join"
    ? addOwnerTest(node)
    : node.input
      ? { ...node, input: addEverywhere(node.input) }
      : node;

test("a policy's test comes before a term that can fail, in a join and from the root", async () => {
  const filtered = "SELECT n FROM notes WHERE CAST(owner AS INT) > 0";
  const joins = [
    "SELECT a.n FROM notes a JOIN notes b ON CAST(a.owner AS BIGINT) = b.n + 3",
    "SELECT a.n FROM notes a JOIN notes b ON a.n = b.n AND CAST(a.owner AS INT) > 0",
  ];
  for (const [on, apply, texts] of [
    ["root", addEverywhere, [filtered, ...joins]],
    [["Join"], addOwnerTest, joins],
  ]) {
    const db = await withNotes(defineRule({ ...policy, on, apply }));
    for (const text of texts) assert.equal(numbers(await db.query(text)), [4], text);
  }
});

test("a policy that scans a table kept from an earlier call is refused by name", async () => {
  let grants = null;
  const apply = (node, { newColumn }) => {
    if (node.table.name === "grants") {
      grants = node;
      return undefined;
    }
    const who = newColumn("who", { kind: "string" });
    const condition = compare("=", node.columns[0], who);
    return { kind: "Join", type: "semi", left: node, right: { ...grants, columns: [who] }, condition };
  };
  const db = await withNotes(defineRule({ ...policy, apply }));
  await db.query("CREATE TABLE grants (who STRING); INSERT INTO grants VALUES ('bob'); SELECT who FROM grants");
  await failure(() => db.query("SELECT n FROM notes"), "bad-rule", /own-rows.*grants that this script does not use/);
  assert.equal(numbers(await db.query("SELECT who FROM grants; SELECT n FROM notes")), [2]);
});

test.run();
