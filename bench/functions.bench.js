// Every built-in function over TPC-H's orders beside DuckDB, worst ratio first. The names come from the tables of
// functions, so a new one is timed with no change here. NAMES picks some.
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { Rowless } from "../dist/index.js";
import { answerOfArrow, answerOfDuckDb, checkAnswer, inOrder } from "./answers.js";
import { coldQuery } from "./cold-and-warm.js";
import { median, milliseconds, printTable, race, times } from "./harness.js";
import { withMillionOrders } from "./million-orders.js";
import { duckDbOver, sqlString } from "./tpc.js";

const SAMPLE_ROWS = 200;

const COLUMNS = {
  x: "o_totalprice::DOUBLE / 1e6",
  n: "(o_custkey % 20 + 1)::INT",
  s: "o_comment",
  d: "o_orderdate",
  ts: "o_orderdate + to_seconds(o_custkey)",
  flag: "o_orderstatus = 'F'",
  list: "[o_shippriority, (o_custkey % 7)::INT, 3]",
  m: "MAP {'e': o_custkey}",
  v: "[o_custkey % 11, o_orderkey % 13, 1]::FLOAT[]",
  j: "json_object('id', o_orderkey, 'e', o_comment)::VARCHAR",
};

/** The calls that are not written as a name with arguments, or whose arguments the search would choose badly. */
const CALLS = {
  ...Object.fromEntries(["+", "-", "*", "/", "%", "div", "<=>"].map((operator) => [operator, `n ${operator} 7`])),
  ...Object.fromEntries(["like", "ilike"].map((operator) => [operator, `s ${operator} '%re%the%'`])),
  ...Object.fromEntries(["regexp_extract", "regexp_extract_all"].map((name) => [name, `${name}(s, '([a-z]+)ly', 1)`])),
  "[]": "list[1]",
  "+ month": "ts + INTERVAL 1 MONTH",
  "+ microsecond": "ts + INTERVAL 1 HOUR",
  between: "n + 1 BETWEEN 3 AND 9",
  in: "3 IN (n, n + 1)",
  "in list": "n IN (:list)",
  concat: "concat(s, '-', j)",
  concat_ws: "concat_ws('-', s, j)",
  try_cast: "TRY_CAST(s AS INT)",
  date_part: "date_part('second', ts)",
  make_date: "make_date(2000 + n, 2, n)",
  named_struct: "named_struct('a', n, 'b', s).a",
  reorder_fields: "reorder_fields(named_struct('a', n, 'b', s), named_struct('b', '', 'a', 0)).a",
  map_from_fields: "map_from_fields(named_struct('a', n, 'b', n + 1))['b']",
  pad_chars: "pad_chars(array(s), array(60))[0]",
  get_json_object: "get_json_object(j, '$.e')",
  bm25_score: "bm25(s, 'final deposits')",
  bm25_totals: "bm25_totals(bm25_counts(s, 'final deposits'))",
};

const params = { list: Array.from({ length: 100 }, (_, i) => 3 * i) };

/** DuckDB's own way to the same values, where it writes the call otherwise or means something else by it. */
const ON_DUCKDB = {
  div: () => "n // 7",
  "<=>": () => "n IS NOT DISTINCT FROM 7",
  "[]": () => "list[2]",
  "in list": () => `n IN (${params.list})`,
  named_struct: () => "{a: n, b: s}.a",
  reorder_fields: () => "CAST({a: n, b: s} AS STRUCT(b VARCHAR, a INT)).a",
  map_from_fields: () => "MAP {'a': n, 'b': n + 1}['b']",
  pad_chars: () => "[rpad(rtrim(s), greatest(length(rtrim(s)), 60)::INT, ' ')][1]",
  negative: (a) => `-${a}`,
  pmod: (a, b) => `(${a} % ${b} + ${b}) % ${b}`,
  log: (a) => `ln(${a})`,
  btrim: (a) => `trim(${a})`,
  position: (a, b) => `instr(${b}, ${a})`,
  startswith: (a, b) => `starts_with(${a}, ${b})`,
  endswith: (a, b) => `ends_with(${a}, ${b})`,
  replace: (a, b) => `replace(${a}, ${b}, '')`,
  lpad: (a, b) => `lpad(${a}, ${b}, ' ')`,
  rpad: (a, b) => `rpad(${a}, ${b}, ' ')`,
  rlike: (a, b) => `regexp_matches(${a}, ${b})`,
  regexp_replace: (a, b, c) => `regexp_replace(${a}, ${b}, ${c}, 'g')`,
  regexp_count: (a, b) => `len(regexp_extract_all(${a}, ${b}))`,
  regexp_substr: (a, b) => `nullif(regexp_extract(${a}, ${b}), '')`,
  regexp_instr: (a, b) => `instr(${a}, ${b})`,
  get_json_object: () => "j ->> '$.e'",
  dayofweek: (a) => `dayofweek(${a}) + 1`,
  date_part: () => "microsecond(ts) / 1e6",
  date_sub: (a, b) => `${a} - ${b}`,
  datediff: (a, b) => `${a} - ${b}`,
  add_months: (a, b) => `CAST(${a} + to_months(${b}) AS DATE)`,
  array: (a) => `[${a}]`,
  size: (a) => `len(${a})`,
  element_at: (a, b) => `${a}[${b}]`,
  try_element_at: (a, b) => `${a}[${b}]`,
  arrays_overlap: (a, b) => `list_has_any(${a}, ${b})`,
  map: (a, b) => `map_keys(map([${a}], [${b}]))`,
  l2_distance: (a, b) => `list_distance(${a}, ${b})`,
  cosine_distance: (a, b) => `list_cosine_distance(${a}, ${b})`,
  dot_distance: (a, b) => `1 - list_dot_product(${a}, ${b})`,
  collect_list: (a) => `list(${a})`,
};

/** DuckDB has no function that means the same, so these are timed alone. */
const WITHOUT_PEER = ["bm25_counts", "bm25_score", "bm25_totals"];

/** The first argument is a column. A later one is a constant where that fits, as a pattern or a length usually is. */
function* argumentLists() {
  const first = Object.keys(COLUMNS);
  const later = ["'e'", "2", ...first];
  for (const a of first) yield [a];
  for (const a of first) for (const b of later) yield [a, b];
  for (const a of first) yield ["'month'", a];
  for (const a of first) for (const b of later) for (const c of later) yield [a, b, c];
}

/** The first call of a function that gives a value, and no error, on the sample. One that needs no cast wins. */
async function callOf(name, sample) {
  let withCast;
  for (const args of name in CALLS ? [[]] : argumentLists()) {
    const call = CALLS[name] ?? `${name}(${args.join(", ")})`;
    const trial = `SELECT ${call} AS r FROM t`;
    const table = await sample.query(trial, { params }).catch(() => undefined);
    if (!table || (args.length > 0 && table.getChild("r").nullCount === table.numRows)) continue;
    const found = { call, args, type: String(table.schema.fields[0].type) };
    if (args.length === 0 || !(await sample.optimize(trial)).includes("CAST(")) return found;
    withCast ??= found;
  }
  if (!withCast) throw new Error(`No call of ${name} was found. Add one to CALLS.`);
  return withCast;
}

/** A query of every row's value, and one of their sum or their greatest. A list stands for its size, and a timestamp for its text. */
function queriesOf(call, type, isAggregate, size) {
  const value = /^(List|Map|FixedSizeList)/.test(type) ? `${size}(${call})` : call;
  // The greatest of some numbers can often be had from a file's statistics, with no call of the function.
  const total = value !== call || /^(Int|Float)/.test(type) ? "sum" : "max";
  const shown = (expr) => (type.startsWith("Timestamp") ? `CAST(${expr} AS STRING)` : expr);
  return {
    each: `SELECT ${shown(value)} FROM t`,
    timed: `SELECT ${shown(isAggregate ? value : `${total}(${value})`)} FROM t`,
  };
}

async function namesOfFunctions() {
  const { FUNCTIONS } = await tsImport("../src/functions/scalar.ts", import.meta.url);
  const { AGGREGATES } = await tsImport("../src/functions/aggregate.ts", import.meta.url);
  const all = [...new Set([...FUNCTIONS.values()].map(({ name }) => name)), ...Object.keys(AGGREGATES)];
  return (process.env.NAMES?.split(",") ?? all).map((name) => ({ name, isAggregate: name in AGGREGATES }));
}

async function timeFunction({ name, isAggregate }, { t, sample, duck, duckOnSample }) {
  const { call, args, type } = await callOf(name, sample);
  const ours = queriesOf(call, type, isAggregate, "size");
  const contenders = { ours: () => coldQuery({ t }, ours.timed, { params }) };
  const answer = await contenders.ours();
  if (!WITHOUT_PEER.includes(name)) {
    const theirs = queriesOf(ON_DUCKDB[name]?.(...args) ?? call, type, isAggregate, "len");
    const check = async (table, peer, query) => {
      const expected = await answerOfDuckDb(peer, query).catch((cause) => {
        throw new Error(`DuckDB cannot run ${query}. Add ${name} to ON_DUCKDB or WITHOUT_PEER.`, { cause });
      });
      checkAnswer(call, answerOfArrow(table), inOrder(expected));
    };
    await check(await sample.query(ours.each, { params }), duckOnSample, theirs.each);
    await check(answer, duck, theirs.timed);
    contenders.theirs = () => duck.run(theirs.timed);
  }
  const rounds = contenders.theirs ? 3 : 1;
  return { call, ...(await race(contenders, { input: () => null, warmUp: 0, rounds, callsPerRound: 1 })) };
}

async function timeFunctions({ t, duck, folder }) {
  const few = join(folder, "few.parquet");
  await duck.run(`COPY (FROM t LIMIT ${SAMPLE_ROWS}) TO ${sqlString(few)}`);
  const [sample, duckOnSample] = [new Rowless({ tables: { t: few } }), await duckDbOver({ t: few })];

  const [results, failures] = [[], []];
  for (const each of await namesOfFunctions())
    await timeFunction(each, { t, sample, duck, duckOnSample }).then(
      (result) => results.push({ ...result, ratio: result.ours / result.theirs || 0 }),
      (error) => failures.push(error.message),
    );
  await sample.close();
  duckOnSample.closeSync();
  if (failures.length > 0) throw new Error(failures.join("\n"));

  const ratios = results.flatMap(({ ratio }) => ratio || []);
  const summary = `median ${times(median(ratios) ?? Number.NaN)}, worst ${times(Math.max(...ratios))}`;
  printTable(
    `${results.length} functions. Over DuckDB, for the ${ratios.length} that it has: ${summary}`,
    results
      .toSorted((a, b) => b.ratio - a.ratio)
      .map(({ call, ours, theirs, ratio }) => ({
        Call: call,
        rowless: milliseconds(ours),
        DuckDB: theirs ? milliseconds(theirs) : "",
        Ratio: theirs ? times(ratio) : "",
      })),
  );
}

export const run = () => withMillionOrders(COLUMNS, timeFunctions);
