import { spawnSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bundle } from "../../scripts/test-bundle.js";

const FILES = ["mask/row-mask", "runtime/scan", "delta/read", "spark/sql"].map((name) => `test/${name}.test.ts`);
const programs = await bundle(FILES);

for (const [i, file] of FILES.entries())
  test(`${file} passes without the native roaring`, () => {
    const args = ["--require", "./test/support/no-native-roaring.cjs", programs[i]];
    const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } });
    assert.match(stdout, /using roaring-wasm.*Total: +(\d+)\n +Passed: +\1\n/s, stdout);
  });

test.run();
