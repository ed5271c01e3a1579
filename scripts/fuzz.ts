// The long fuzz run: `npm run fuzz -- [SECONDS for each target] [FIRST SEED] [TARGET…]`. A case that hangs or crashes
// its process is reported by its seed, and the run goes on from the next.
import { fork } from "node:child_process";
import { once } from "node:events";
import { Random } from "../src/fuzz/generator/random.ts";
import { fuzz, type Outcome, TARGETS } from "../test/support/fuzz.ts";
import { judgePlan } from "../test/support/proof/plan-judge.ts";

const PATIENCE_MS = 20_000;
const [seconds = "60", first = "1000", ...chosen] = process.argv.slice(2);

/** The other targets mutate an input and look for crashes. This one generates valid plans and checks their rows. */
const VALID_PLANS = "valid-plan";

async function validPlan(seed: number): Promise<Outcome> {
  const { text, fault } = await judgePlan(new Random(seed));
  return { isRefused: false, fault: fault && `${VALID_PLANS} ${seed}: ${fault}\n${text}` };
}

async function work(target: string): Promise<void> {
  for (let seed = Number(first); ; seed++) {
    const outcome = await (target === VALID_PLANS ? validPlan(seed) : fuzz(target, seed));
    const error = await new Promise((sent) => process.send(outcome, sent));
    if (error) return;
  }
}

async function supervise(target: string): Promise<void> {
  const end = Date.now() + 1000 * Number(seconds);
  const counts = { cases: 0, accepted: 0, faults: 0 };
  const report = (fault: string): void => console.log(`${++counts.faults}. ${fault}\n`);
  while (Date.now() < end) {
    const worker = fork(new URL(import.meta.url), [seconds, `${Number(first) + counts.cases}`, target]);
    const watchdog = setTimeout(() => worker.kill("SIGKILL"), PATIENCE_MS);
    worker.on("message", ({ isRefused, fault }) => {
      watchdog.refresh();
      counts.cases++;
      if (!isRefused) counts.accepted++;
      if (fault) report(fault);
      if (Date.now() >= end) worker.kill("SIGTERM");
    });
    const [, signal] = await once(worker, "exit");
    clearTimeout(watchdog);
    if (signal !== "SIGTERM")
      report(`${target} ${Number(first) + counts.cases++}: ${signal === "SIGKILL" ? "hang" : "crash"}`);
  }
  console.log(`${target}: ${counts.cases} cases, ${counts.accepted} accepted, ${counts.faults} faults`);
  if (counts.faults > 0) process.exitCode = 1;
}

if (process.send) await work(chosen[0]);
else for (const target of chosen.length > 0 ? chosen : [...Object.keys(TARGETS), VALID_PLANS]) await supervise(target);
