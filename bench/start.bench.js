// A whole `rowless optimize` process on plan text, beside a Node process that does nothing.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { checkValues } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";

const at = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
// Variables such as NODE_EXTRA_CA_CERTS add a fixed time to every process, which would flatter the ratio.
const node = (args, input) => () => execFileSync(process.execPath, args, { input, env: {} });

export async function run() {
  const optimize = [at("dist/cli.cjs"), "optimize"];
  const plan = node([...optimize, at("examples/job.sql"), "--allow", `docs=${at("examples/eligible.mask")}`])();
  checkValues("an optimized plan, optimized again", [String(node(optimize, plan)())], [String(plan)]);
  const { bare, ...took } = await race(
    {
      bare: node(["-e", "0"]),
      "The main job's plan text": node(optimize, plan),
      "A Spark plan": node([...optimize, at("golden/pipeline/spark-round-trip.txt")]),
    },
    { input: () => null, warmUp: 2, rounds: 31, callsPerRound: 1 },
  );
  printTable(
    `Cold start. node -e 0 takes ${milliseconds(bare)}`,
    Object.entries(took).map(([name, time]) => ({
      Input: name,
      rowless: milliseconds(time),
      "Against bare Node": times(time / bare),
    })),
  );
}
