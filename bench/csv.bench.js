// A grouped sum over a CSV file of TPC-H's lineitem, as a whole command, beside DuckDB. SCALE sets the scale factor.
import { existsSync, renameSync, statSync } from "node:fs";
import { checkAnswer, expectedByDuckDb } from "./answers.js";
import { cached, milliseconds, printTable, race, runNode, times } from "./harness.js";
import { duckDbOver, sqlString, tpcSuite } from "./tpc.js";

const SCALE = Number(process.env.SCALE ?? 1);
const QUERY = "SELECT l_returnflag, sum(l_quantity) FROM t GROUP BY l_returnflag";
const PEAK = "--import=data:text/javascript,process.on('exit',()=>console.log(process.resourceUsage().maxRSS))";

export async function run() {
  const duck = await duckDbOver(tpcSuite("tpch", SCALE).tables);
  const path = cached("data", `lineitem-${SCALE}.csv`);
  if (!existsSync(path)) {
    await duck.run(`COPY lineitem TO ${sqlString(`${path}.part`)} (FORMAT csv)`);
    renameSync(`${path}.part`, path);
  }
  const inDuckDb = QUERY.replace("FROM t", `FROM read_csv(${sqlString(path)})`);
  let printed;
  const contenders = {
    peer: () => duck.run(inDuckDb),
    own() {
      const command = [PEAK, "dist/cli.cjs", "run", "--table", `t=${path}`, "--format", "csv", "-c", QUERY];
      printed = runNode(...command);
    },
  };
  const { own, peer } = await race(contenders, { input: () => null, warmUp: 1, rounds: 3, callsPerRound: 1 });
  const lines = printed.trim().split("\n");
  const peak = `${Math.round(Number(lines.pop()) / 1024)} MB`;
  const rows = lines
    .slice(1)
    .map((line) => line.split(","))
    .map(([flag, sum]) => [flag, Number(sum)]);
  checkAnswer("the sums", { rows }, await expectedByDuckDb(duck, inDuckDb));
  duck.closeSync();
  const row = {
    rowless: milliseconds(own),
    "Peak memory": peak,
    DuckDB: milliseconds(peer),
    "Times DuckDB's": times(own / peer),
  };
  printTable(`A CSV file of ${Math.round(statSync(path).size / 1e6)} MB`, [row]);
}
