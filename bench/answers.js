// Holding an answer to its peer's: the same rows in the same order, but for rows that tie. The TPC tests use it too.
import { AssertionError } from "node:assert";
import { DuckDBTypeId } from "@duckdb/node-api";
import { DataType } from "apache-arrow";

/** How far a value may lie from one that the peer computed in floating point, as a share of its size. */
const TOLERANCE = 1e-6;

/** A value as it is compared. An integer or a decimal that no double holds exactly becomes its digits. */
function plain(value, scale = 0) {
  if (typeof value !== "bigint") return value;
  while (scale > 0 && value % 10n === 0n) [value, scale] = [value / 10n, scale - 1];
  const digits = `${value}e-${scale}`;
  return Number.isSafeInteger(Number(value)) ? Number(digits) : digits;
}

/** What rounding to a decimal of this scale may have changed. A sum of money has no excuse. */
const roundingAt = (scale) => (scale > 2 ? 10 ** -scale : 0);

/** An answer is `rows`, each an array, and for each column the `rounding` of its type. */
export function answerOfArrow(table) {
  const types = table.schema.fields.map(({ type }) => type);
  const columns = types.map((type, i) =>
    Array.from(table.getChildAt(i), (value) => {
      if (value === null) return null;
      if (DataType.isDecimal(type)) return plain(BigInt(String(value)), type.scale);
      return DataType.isDate(type) ? new Date(value).toISOString().slice(0, 10) : plain(value);
    }),
  );
  const rows = Array.from({ length: table.numRows }, (_, row) => columns.map((column) => column[row]));
  return { rows, rounding: types.map(({ scale }) => roundingAt(scale)) };
}

export async function answerOfDuckDb(duck, sql) {
  const reader = await duck.runAndReadAll(sql);
  const types = reader.columnTypes();
  const cell = (value, i) => {
    if (value === null || typeof value !== "object") return plain(value);
    return types[i].typeId === DuckDBTypeId.DECIMAL ? plain(value.value, value.scale) : String(value);
  };
  return {
    rows: reader.getRows().map((row) => row.map(cell)),
    rounding: types.map(({ scale }) => roundingAt(scale)),
    floating: types.map(({ typeId }) => typeId === DuckDBTypeId.DOUBLE || typeId === DuckDBTypeId.FLOAT),
  };
}

export const answerOfRows = (rows) => ({ rows: rows.map((row) => row.map((value) => plain(value))) });

/**
 * An expectation is `count` rows, taken in order from `ties`: runs of rows, within which any order is right.
 * Only a column that is `floating` may differ at all.
 */
export const inOrder = ({ rows, floating }) => ({ ties: rows.map((row) => [row]), count: rows.length, floating });

export const inAnyOrder = ({ rows, floating }) => ({ ties: [rows], count: rows.length, floating });

/** A query without its last `LIMIT`, that limit, and whether an `ORDER BY` stands outside all parentheses. */
function clausesOf(query) {
  const text = query.replace(/('[^']*')|--.*/g, "$1").replace(/[\s;]+$/, "");
  const limit = /\slimit\s+(\d+)$/i.exec(text);
  const body = text.slice(0, limit?.index);
  let [depth, isOrdered] = [0, false];
  for (const [token] of body.matchAll(/'[^']*'|"[^"]*"|[()]|\border\s+by\b/gi)) {
    if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (depth === 0 && /^order/i.test(token)) isOrdered = true;
  }
  return { body, isOrdered, limit: limit ? Number(limit[1]) : Infinity };
}

const keyOf = (row) => row.map((value) => (typeof value === "string" ? JSON.stringify(value) : String(value))).join();

/** Cuts the rows wherever both lists have held the same ones so far. */
function tiesOf(rising, falling) {
  const [ties, surplus] = [[], new Map()];
  const add = (key, change) => {
    const count = (surplus.get(key) ?? 0) + change;
    if (count === 0) surplus.delete(key);
    else surplus.set(key, count);
  };
  for (const [i, row] of rising.entries()) {
    if (surplus.size === 0) ties.push([]);
    ties.at(-1).push(row);
    add(keyOf(row), 1);
    add(keyOf(falling[i]), -1);
  }
  if (surplus.size > 0) throw new Error("DuckDB gave other rows the second time, so its ties are unknown");
  return ties;
}

/**
 * What DuckDB allows as the answer to a query. It runs without its `LIMIT`, and breaks ties by every column, once
 * rising and once falling. Only rows that tie change places, so this finds ties on keys that are not selected too.
 */
export async function expectedByDuckDb(duck, query) {
  const { body, isOrdered, limit } = clausesOf(query);
  const limited = (answer, ties) => ({ ties, count: Math.min(limit, answer.rows.length), floating: answer.floating });
  if (!isOrdered) {
    const answer = await answerOfDuckDb(duck, body);
    return limited(answer, [answer.rows]);
  }
  const statement = await duck.prepare(body);
  const positions = Array.from({ length: statement.columnCount }, (_, i) => i + 1);
  statement.destroySync();
  const brokenBy = (order) => answerOfDuckDb(duck, `${body}, ${positions.map((at) => `${at} ${order}`)}`);
  const [rising, falling] = [await brokenBy("ASC NULLS FIRST"), await brokenBy("DESC NULLS LAST")];
  return limited(rising, tiesOf(rising.rows, falling.rows));
}

/** Throws unless the answer is one that the expectation allows. */
export function checkAnswer(label, { rows, rounding }, { ties, count, floating }) {
  const fail = (fault) => {
    throw new AssertionError({ message: `${label}: ${fault}` });
  };
  const isClose = (ours, theirs, i) =>
    ours === theirs ||
    (floating?.[i] &&
      ours !== null &&
      Number.isFinite(theirs) &&
      Math.abs(Number(ours) - theirs) <= (rounding?.[i] ?? 0) + TOLERANCE * Math.max(1, Math.abs(theirs)));
  const exactKeyOf = (row) => keyOf(row.map((value, i) => (floating?.[i] ? null : value)));

  if (rows.length !== count) fail(`${rows.length} rows, not ${count}`);
  let at = 0;
  for (const tie of ties) {
    if (at === count) return;
    const unused = new Map();
    for (const row of tie) {
      const key = exactKeyOf(row);
      if (!unused.has(key)) unused.set(key, []);
      unused.get(key).push(row);
    }
    for (const end = Math.min(count, at + tie.length); at < end; at++) {
      const candidates = unused.get(exactKeyOf(rows[at])) ?? [];
      const found = candidates.findIndex((other) => rows[at].every((value, i) => isClose(value, other[i], i)));
      const others = tie.length > 1 ? ` or another unused row of the ${tie.length} that tie` : "";
      if (found < 0) fail(`row ${at + 1} is [${keyOf(rows[at])}], not [${keyOf(tie[0])}]${others}`);
      candidates.splice(found, 1);
    }
  }
}

/** Holds an Arrow table to DuckDB's answer to a query. */
export const checkAgainstDuckDb = async (label, table, duck, query) =>
  checkAnswer(label, answerOfArrow(table), await expectedByDuckDb(duck, query));

/** Holds an Arrow table to another, row by row. */
export const checkSameTable = (label, table, expected) =>
  checkAnswer(label, answerOfArrow(table), inOrder(answerOfArrow(expected)));

/** Holds one row of values to another. */
export const checkValues = (label, values, expected) =>
  checkAnswer(label, answerOfRows([values]), inOrder(answerOfRows([expected])));
