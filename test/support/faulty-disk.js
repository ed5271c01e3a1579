// Makes a fault, which is a signal or an error code, strike at one change to the disk.
// Preloaded into the command, it takes the fault from FAULT and the number of the change from FAULT_AT.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { constants } from "node:os";
import { setTimeout } from "node:timers/promises";

let fault = process.env.FAULT;
let stepsLeft = Number(process.env.FAULT_AT);

/** Runs `work` in this process, with the fault `name` at its `step`-th change. */
export async function withFault(name, step, work) {
  [fault, stepsLeft] = [name, step];
  try {
    return await work();
  } finally {
    fault = undefined;
  }
}

function intercept(owner, name, changes = () => true) {
  const original = owner[name];
  owner[name] = async function (...args) {
    if (fault && changes(...args) && --stepsLeft === 0) {
      process.stderr.write(`fault at ${name}\n`);
      if (!fault.startsWith("SIG"))
        throw Object.assign(new Error(fault), { code: fault, errno: -constants.errno[fault] });
      process.kill(process.pid, fault);
      await setTimeout(50);
    }
    return original.apply(this, args);
  };
}

const handle = await fs.open(new URL(import.meta.url));
for (const name of ["write", "writeFile", "sync"]) intercept(Object.getPrototypeOf(handle), name);
await handle.close();
for (const name of ["link", "rename", "mkdir", "writeFile"]) intercept(fs, name);
intercept(fs, "open", (_, flags) => flags !== undefined);
intercept(fs, "rm", () => fault === "SIGKILL");
syncBuiltinESMExports();
