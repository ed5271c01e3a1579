// Preloaded into the command. At its FAULT_AT-th change to the disk, FAULT strikes: a signal, or an error code.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { constants } from "node:os";
import { setTimeout } from "node:timers/promises";

const { FAULT: fault, FAULT_AT: at } = process.env;
let steps = 0;

function intercept(owner, name, changes = () => true) {
  const original = owner[name];
  owner[name] = async function (...args) {
    if (changes(...args) && ++steps === Number(at)) {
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
if (fault === "SIGKILL") intercept(fs, "rm");
syncBuiltinESMExports();
