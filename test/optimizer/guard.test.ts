import { test } from "uvu";
import * as assert from "uvu/assert";
import { RULES } from "../../rules/index.ts";
import { Queries } from "../../src/fuzz/generator/queries.ts";
import { Random } from "../../src/fuzz/generator/random.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import * as r from "../../src/rules.ts";
import { failure } from "../support/failure.ts";
import { worldOf } from "../support/proof/world.ts";

const tables = {
  docs: [1, 2, 3, 4].map((id) => ({ id, tenant: id % 2, code: id % 2 ? `${id}` : "secret" })),
  grants: [1, 2, 3, 4].map((doc) => ({ doc, who: doc % 2 ? "ada" : "bo" })),
};
const TRUE = r.literal(true, { kind: "boolean" });
const PHASES = ["simplify", "pushdown", "mask", "search", "constraints", "cost", "layout"];
const ruleOn = (on, apply, more = {}) =>
  r.defineRule({ name: "mine", summary: "", phase: "simplify", on, apply, ...more });
const isDocs = (node) => node.kind === "Scan" && node.table.name === "docs";
const policyOn = (table, apply, name = `hide-${table}`) =>
  ruleOn(["Scan"], (scan, context) => (scan.table.name === table ? apply(scan, context) : undefined), {
    name,
    changesRows: true,
  });
const field = (scan, name, { newColumn }) =>
  scan.columns.find((column) => column.name === name) ??
  newColumn(name, scan.table.columns.find((column) => column.name === name).type);
const equals = (column, value) => r.compare("=", column, r.literal(value, column.type));

// It puts its test last, which the driver must mend.
const testing = (table, name, value) =>
  policyOn(table, (scan, context) => ({
    ...scan,
    refine: r.and([scan.refine ?? [], equals(field(scan, name, context), value)].flat()),
  }));
const ownRows = testing("docs", "tenant", 1n);
const blanking = policyOn("docs", (scan) =>
  r.assignColumns(
    scan,
    scan.columns,
    scan.columns.map((column) => (column.name === "code" ? r.literal(null, column.type) : column)),
  ),
);
const joinedToGrants = (type, grants) =>
  policyOn("docs", (scan, context) => {
    const doc = context.newColumn("doc", grants.columns[0].type);
    return r.join(type, scan, r.scan(grants, [doc]), r.compare("=", field(scan, "id", context), doc));
  });

/** Each shows docs 1 and 3. */
const HIDINGS = {
  mask: { options: { masks: { docs: RowMask.allow([0, 2]) } } },
  "plain restriction": { options: { restrict: { docs: "tenant = 1" } } },
  "restriction of addresses": { options: { restrict: { docs: "_rowaddr IN (0, 2)" } } },
  IN: { options: { restrict: { docs: "id IN (SELECT doc FROM grants WHERE who = 'ada')" } } },
  EXISTS: { options: { restrict: { docs: "EXISTS (SELECT 1 FROM grants WHERE doc = docs.id AND who = 'ada')" } } },
  scalar: { options: { restrict: { docs: "tenant = (SELECT min(doc) FROM grants WHERE who = 'ada')" } } },
  "correlated scalar": { options: { restrict: { docs: "(SELECT max(who) FROM grants WHERE doc = id) = 'ada'" } } },
  "self-reading": { options: { restrict: { docs: "id IN (SELECT id FROM docs WHERE tenant = 1)" } } },
  policy: { rules: [ownRows] },
};

const everywhere = (plan, change) => change(r.mapInputs(plan, (input) => everywhere(input, change)));
const mapTests = (change) => (node) => {
  if (node.kind === "Filter") return { ...node, predicate: change(node.predicate) };
  if (node.kind === "Join") return { ...node, condition: change(node.condition) };
  if (node.kind === "MaskFilter") return node.input;
  return node.kind === "Scan" ? { ...node, mask: null, refine: node.refine && change(node.refine) } : node;
};
/** Puts an operator between a scan of docs and the scan's own tests. */
const ahead = (build) => (node, context) => {
  if (!isDocs(node)) return node;
  const used = node.refine ? r.columnsIn(node.refine) : [];
  const added = [...used, field(node, "code", context), { ...context.newColumn("_rowaddr", { kind: "ubigint" }) }];
  const columns = [...new Map([...added, ...node.columns].map((column) => [column.name, column])).values()];
  const named = (name) => columns.find((column) => column.name === name);
  let plan = build({ ...node, columns, mask: null, refine: null }, named("code"));
  if (node.mask) plan = r.maskFilter(plan, named("_rowaddr"), node.mask);
  const rename = (part) => (part.kind === "Column" ? named(part.name) : part);
  return r.selectColumns(node.refine ? r.filter(plan, r.transformExpr(node.refine, rename)) : plan, node.columns);
};
const isNumber = (code) => r.not(r.isNull(r.cast(code, { kind: "int" })));

const UNSAFE = {
  "makes each test TRUE": mapTests(() => TRUE),
  "ORs each test with TRUE": mapTests((term) => r.or([term, TRUE])),
  "adds a bare scan": (node, { newColumn }, isRoot) => {
    if (!isRoot) return node;
    const fresh = () => r.outputOf(node).map(({ name, type }) => newColumn(name, type));
    return r.union(r.outputOf(node), [node, r.scan(r.operatorsOf(node).find(isDocs).table, fresh())]);
  },
  "fetches a row by a constant address": (node, { newColumn }, isRoot) => {
    if (!isRoot) return node;
    const address = newColumn("a", { kind: "ubigint" });
    const row = r.values([address], [[r.literal(1n, address.type)]]);
    return r.take(row, r.operatorsOf(node).find(isDocs).table, address, r.outputOf(node));
  },
  "limits first": ahead((scan) => r.limit(scan, 2)),
  "casts first": ahead((scan, code) => r.filter(scan, isNumber(code))),
};
const UNPROVED = {
  "negates each test": mapTests(r.not),
  "swaps the fields that are tested": (node) =>
    r.mapExprs(node.kind === "Scan" ? mapTests((term) => term)(node) : node, (expr) =>
      r.transformExpr(expr, (part) => (part.kind === "Compare" ? { ...part, op: "<=" } : part)),
    ),
};

function once(change, phase) {
  let isSpent = false;
  const apply = (plan, context) => {
    if (isSpent) return undefined;
    isSpent = true;
    return change(
      everywhere(plan, (node) => change(node, context)),
      context,
      true,
    );
  };
  return ruleOn("root", apply, { phase });
}
const plain = (value) => (typeof value === "bigint" ? Number(value) : value);
const firstColumn = async (rules, text, options = {}) =>
  Array.from((await new Rowless({ tables, rules }).query(text, options)).getChildAt(0), plain);

for (const [name, { rules = [], options }] of Object.entries(HIDINGS)) {
  for (const [what, change] of Object.entries(UNSAFE))
    test(`${name}: a rule that ${what} is named, in every phase`, async () => {
      for (const phase of PHASES) {
        const rule = once(
          (node, context, isRoot) => (isRoot && change.length < 3 ? node : change(node, context, isRoot)),
          phase,
        );
        // A later rule would move the mask first again, and a table that reads itself has no one read to compare with.
        if (what === "casts first" && (name === "self-reading" || (name === "mask" && phase !== "layout"))) {
          assert.equal(
            await firstColumn([rule], "SELECT id FROM docs", options).catch(
              ({ code }) => code === "bad-rule" && [1, 3],
            ),
            [1, 3],
          );
          continue;
        }
        await failure(
          () => firstColumn([...rules, rule], "SELECT id FROM docs", options),
          "bad-rule",
          /rule mine .* does not obey/,
        );
      }
    });

  test(`${name}: a rewrite that cannot be proved shows no hidden row`, async () => {
    for (const change of Object.values(UNPROVED))
      for (const phase of PHASES) {
        const rule = once((node, _, isRoot) => (isRoot ? node : change(node)), phase);
        const outcome = await firstColumn([...rules, rule], "SELECT id FROM docs", options).catch(({ code }) => code);
        if (outcome !== "bad-rule") assert.equal(outcome.sort(), [1, 3], phase);
      }
  });

  test(`${name}: a sound rule fires on the rest of the query`, async () => {
    const unsort = ruleOn(["Aggregate"], (node) =>
      r.operatorsOf(node).some(({ kind }) => kind === "Sort")
        ? everywhere(node, (part) => (part.kind === "Sort" ? part.input : part))
        : undefined,
    );
    const db = new Rowless({ tables, rules: [...rules, unsort] });
    const text = "SELECT max(code) FROM (SELECT code FROM docs ORDER BY code) sorted";
    assert.match(JSON.stringify((await db.explain(text, options)).plans[0].fired), '"mine"');
    assert.equal([...(await db.query(text, options)).getChildAt(0)], ["3"]);
  });
}

test("a rewrite of a restriction's own term is a decline that says why", async () => {
  const mirror = ruleOn(
    ["Scan"],
    (scan) => {
      const { refine } = scan;
      if (refine?.left?.kind !== "Column") return undefined;
      return { ...scan, refine: { ...refine, left: refine.right, right: refine.left } };
    },
    { phase: "cost" },
  );
  const db = new Rowless({ tables, rules: [mirror] });
  const { declined } = (await db.explain("SELECT id FROM docs", HIDINGS["plain restriction"].options)).plans[0];
  assert.match(JSON.stringify(declined), /hidden-rows.*restriction on docs/);
});

test("a rule that drops the test inside a restriction's subquery is named", async () => {
  for (const name of ["IN", "EXISTS", "scalar"]) {
    const rule = ruleOn(["Scan"], (scan) => (!isDocs(scan) && scan.refine ? { ...scan, refine: null } : undefined));
    await failure(() => firstColumn([rule], "SELECT id FROM docs", HIDINGS[name].options), "bad-rule", /who = 'ada'/);
  }
});

test("a rule cannot drop the check of the rows that are written", async () => {
  const db = new Rowless({ rules: [ruleOn(["RowInvariantCheck"], ({ input }) => input)] });
  await db.query("CREATE TABLE t (n INT)");
  await failure(() => db.query("INSERT INTO t VALUES (2)", { restrict: { t: "n = 1" } }), "bad-rule", /not checked/);
});

test("a rule cannot undo a policy's blanking, limit or cap", async () => {
  const text = "SELECT code FROM docs";
  assert.equal(await firstColumn([blanking], text), [null, null, null, null]);
  const unblank = ruleOn(["Project"], (node) =>
    isDocs(node.input) ? { ...node.input, columns: r.outputOf(node) } : undefined,
  );
  await failure(() => firstColumn([blanking, unblank], text), "bad-rule", /code is read as it is stored/);
  const cap = ruleOn("root", (plan) => r.limit(plan, 1), { name: "cap", changesRows: true });
  for (const policy of [policyOn("docs", (scan) => r.limit(scan, 1)), cap])
    for (const phase of PHASES) {
      const unlimit = ruleOn(["Limit"], ({ input }) => input, { phase });
      await failure(() => firstColumn([policy, unlimit], text), "bad-rule", /policy/);
    }
});

test("a policy on scans covers a Take, which keeps its order", async () => {
  const text = "Take docs [code] address=a\n  Project CAST(4 - doc AS UBIGINT) AS a\n    Scan grants [doc]";
  assert.equal(await firstColumn([], text), ["secret", "3", "secret", "1"]);
  assert.equal(await firstColumn([ownRows], text), [null, "3", null, "1"]);
  assert.equal(await firstColumn([ownRows], text, { masks: { docs: RowMask.block([0]) } }), [null, "3", null]);
  const own = "Take docs [code]\n  Scan docs [_rowaddr]";
  assert.equal(await firstColumn([ownRows], own), ["1", "3"]);
  assert.equal(await firstColumn([blanking], own), [null, null, null, null]);
});

test("a policy comes before the query's own terms, and after a mask", async () => {
  const text = "Scan docs [id] refine=(CAST(code AS INT) > 1)";
  assert.equal(await firstColumn([ownRows], text), [3]);
  assert.equal(await firstColumn([blanking], "Scan docs [id] refine=(code = 'secret')"), []);
  const last = ruleOn(
    ["Filter"],
    (node, context) => ({
      ...node,
      predicate: r.and([node.predicate, equals(field(node.input, "tenant", context), 1n)]),
    }),
    { changesRows: true },
  );
  assert.equal(await firstColumn([last], "SELECT id FROM docs WHERE CAST(code AS INT) > 1"), [3]);
  const numeric = policyOn("docs", (scan, context) => r.filter(scan, isNumber(field(scan, "code", context))));
  assert.equal(await firstColumn([numeric], "SELECT id FROM docs", HIDINGS.mask.options), [1, 3]);
});

test("policies compose only where hiding more shows less", async () => {
  const db = (make) => {
    const known = new Map();
    const learn = policyOn("grants", (scan) => void known.set("grants", scan.table), "learn");
    const deferred = (type) =>
      policyOn("docs", (scan, context) =>
        known.has("grants") ? joinedToGrants(type, known.get("grants")).apply(scan, context) : undefined,
      );
    return new Rowless({ tables, rules: [learn, ...make(deferred)] });
  };
  const ids = async (instance, options) => {
    return (await instance.rows("SELECT * FROM grants; SELECT id FROM docs ORDER BY id", options)).map(({ id }) =>
      plain(id),
    );
  };
  const adas = testing("grants", "who", "ada");
  assert.equal(await ids(db((joined) => [joined("semi"), adas])), [1, 3]);
  await failure(() => ids(db((joined) => [joined("anti"), adas])), "forbidden", /could show more/);
  await failure(() => ids(db((joined) => [adas, joined("semi")])), "forbidden", /earlier policy/);
  for (const options of [{ restrict: { grants: "doc = 1" } }, { masks: { grants: RowMask.allow([0]) } }])
    await failure(
      () =>
        ids(
          db((joined) => [joined("semi")]),
          options,
        ),
      "forbidden",
      /policy hide-docs reads grants/,
    );
});

test("a rule that only copies is always taken, and a sound one never named, on generated queries", async () => {
  let copies = 0;
  const copy = ruleOn(
    "root",
    (plan) => {
      if (copies++ % 2) return undefined;
      return everywhere(plan, (node) => ({ ...node }));
    },
    { name: "copy" },
  );
  const mirror = ruleOn(["Filter", "Scan", "Join"], (node) =>
    r.mapExprs(node, (expr) =>
      r.transformExpr(expr, (part) => {
        if (part.kind !== "Compare" || part.op !== ">") return part;
        return { ...part, op: "<", left: part.right, right: part.left };
      }),
    ),
  );
  const policy = policyOn("u", (scan) => r.filter(scan, r.not(r.isNull(scan.columns[0]))));
  const world = await worldOf(0, [copy, mirror, policy]);
  world.duck.closeSync();
  for (let seed = 1; seed < Number(process.env.ROWLESS_CASES ?? 40); seed++) {
    const random = new Random(seed);
    const queries = new Queries(random, world, false);
    const { sql } = queries.query(random.pick([0, 1]));
    const text = queries.declarations.concat(sql.ours).join(";\n");
    const disable = RULES.map(({ name }) => name).filter(() => random.chance(seed % 2 ? 0.2 : 0));
    const t = random.pick(["_rowaddr > 1", "EXISTS (SELECT 1 FROM u WHERE u._rowaddr > t._rowaddr)"]);
    const { plans } = await world.db
      .explain(text, { restrict: { t }, masks: { u: RowMask.block([1]), ...queries.masks }, disable })
      .catch(({ message }) => assert.unreachable(`seed ${seed}: ${message}\n${text}`));
    assert.not.match(JSON.stringify(plans.map(({ declined }) => declined)), '"copy"', `seed ${seed}`);
  }
});

test.run();
