// One-line queries of a million rows beside DuckDB, worst ratio first, each by a new Rowless. Run alone, it shows a
// process that has made few calls.
import { checkAgainstDuckDb } from "./answers.js";
import { coldQuery } from "./cold-and-warm.js";
import { COLUMNS, QUERIES } from "./everyday-queries.js";
import { median, milliseconds, printTable, times } from "./harness.js";
import { withMillionOrders } from "./million-orders.js";

/** The time of a first call and the lesser of two more, with the first one's result. */
async function timed(call) {
  const runs = [];
  for (let i = 0; i < 3; i++) {
    const start = performance.now();
    runs.push({ result: await call(), time: performance.now() - start });
  }
  return { result: runs[0].result, first: runs[0].time, later: Math.min(runs[1].time, runs[2].time) };
}

async function timeQueries({ t, duck }) {
  const queries = QUERIES.map((query) => (Array.isArray(query) ? query : [query, query]));
  // Each engine has the machine to itself, or what V8 compiles in the background would be charged to DuckDB.
  const timeAll = async (run) => {
    await run(["SELECT sum(id) FROM t", "SELECT sum(id) FROM t"]);
    const results = [];
    for (const query of queries) results.push(await timed(() => run(query)));
    return results;
  };
  const theirs = await timeAll(([, text]) => duck.run(text));
  const ours = await timeAll(([text]) => coldQuery({ t }, text));
  for (const [i, [text, peerText]] of queries.entries()) await checkAgainstDuckDb(text, ours[i].result, duck, peerText);

  const ratioOf = (i, run) => ours[i][run] / theirs[i][run];
  const summaryOf = (run) => {
    const ratios = queries.map((_, i) => ratioOf(i, run));
    return `median ${times(median(ratios))}, worst ${times(Math.max(...ratios))}`;
  };
  printTable(
    `${queries.length} everyday queries over DuckDB. First runs: ${summaryOf("first")}. Later runs: ${summaryOf("later")}`,
    [...queries.keys()]
      .sort((a, b) => ratioOf(b, "later") - ratioOf(a, "later"))
      .map((i) => ({
        Query: queries[i][0].slice("SELECT ".length, 80).replaceAll("|", "\\|"),
        rowless: milliseconds(ours[i].later),
        DuckDB: milliseconds(theirs[i].later),
        Ratio: times(ratioOf(i, "later")),
        "First runs": times(ratioOf(i, "first")),
      })),
  );
}

export const run = () => withMillionOrders(COLUMNS, timeQueries);
