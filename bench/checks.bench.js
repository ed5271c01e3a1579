// An insert into a table in memory, with its constraints checked on columns, and on rows between two transitions.
import { Rowless } from "../dist/index.js";
import { checkValues } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { FIELDS, ON_ROWS, orders, ROWS, SCHEMAS } from "./orders.js";

/** The rows of a new table after the insert, or the code of its error. */
async function insert(columns, source, query, options) {
  const db = new Rowless({ tables: { s: source } });
  try {
    await db.query(`CREATE TABLE t (${columns})`);
    await db.query(`INSERT INTO t ${query}`, options);
    return (await db.rows("SELECT count(*) AS n FROM t"))[0].n;
  } catch (error) {
    return error.code;
  } finally {
    await db.close();
  }
}

export async function run() {
  const source = orders();
  const names = FIELDS.map(([name]) => name);
  const withNull = `SELECT ${names.with(-1, `if(id = 1000, NULL, ${names.at(-1)})`)} FROM s`;
  const results = [];
  for (const [label, columns] of Object.entries(SCHEMAS)) {
    const whole = (options) => async () =>
      checkValues(label, [await insert(columns, source, "SELECT * FROM s", options)], [ROWS]);
    if (label !== "None")
      for (const options of [{}, ON_ROWS])
        checkValues(`${label}, on a null`, [await insert(columns, source, withNull, options)], ["constraint"]);
    const { columnar, rows } = await race(
      { columnar: whole({}), rows: whole(ON_ROWS) },
      { input: () => null, warmUp: 1, rounds: 3, callsPerRound: 1 },
    );
    results.push({
      Constraints: label,
      Columnar: milliseconds(columnar),
      "Rows, with transitions": milliseconds(rows),
      "Times faster": times(rows / columnar),
    });
  }
  printTable("Inserting 2,000,000 rows × 14 columns into a table in memory", results);
}
