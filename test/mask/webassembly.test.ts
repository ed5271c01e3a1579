import { spawnSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";

for (const file of ["mask/row-mask", "runtime/scan", "delta/read", "spark/sql"])
  test(`the tests of ${file} pass without the native roaring`, () => {
    const args = ["--require", "./test/support/no-native-roaring.cjs", "--import", "tsx", `test/${file}.test.ts`];
    const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } });
    assert.match(stdout, /using roaring-wasm.*Total: +(\d+)\n +Passed: +\1\n/s, stdout);
  });

test.run();
