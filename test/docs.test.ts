/**
 * Runs the manual, each page in a folder of its own that has a copy of `examples/`. A `console` block must print what it
 * shows. The `rowless` lines of an `sh` block, and a `js` block, must succeed. `sql` blocks must compile as one script.
 */
import { spawnSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLI, folderWith } from "./support/command.ts";

const PAGES = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page: string): string => readFileSync(page, "utf8").replaceAll("\r\n", "\n");

const bin = folderWith({ rowless: `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n` });
chmodSync(join(bin, "rowless"), 0o755);

for (const page of PAGES) {
  const blocks = Array.from(textOf(page).matchAll(/^```(\w+)\n(.*?)^```/gms), ([, language, code]) => ({
    language,
    code,
  }));
  if (blocks.length === 0) continue;
  test(`the examples of ${page} work`, () => {
    const cwd = folderWith({});
    cpSync("examples", join(cwd, "examples"), { recursive: true, filter: (path) => !path.endsWith("picks") });
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(resolve("."), join(cwd, "node_modules", "rowless"));
    const env = { ...process.env, PATH: bin + delimiter + process.env.PATH };
    const shell = (line: string) => spawnSync("sh", ["-c", `exec 2>&1; ${line}`], { cwd, env, encoding: "utf8" });
    const succeeds = (line: string): void => {
      const { status, stdout } = shell(line);
      assert.is(status, 0, `${line}\n${stdout}`);
    };
    const saved = (name: string, code: string): string => {
      writeFileSync(join(cwd, name), code);
      return name;
    };
    for (const { language, code } of blocks) {
      if (language === "console")
        for (const [, line, shown] of code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm))
          assert.is(shell(line).stdout, shown, line);
      if (language === "sh")
        for (const [line] of code.matchAll(/(?<=^|&& npx )rowless (?!.*--engine).*/gm)) succeeds(line);
      if (language === "js") succeeds(`'${process.execPath}' ${saved("example.mjs", code)}`);
      if (code.includes("defineRule(")) succeeds(`rowless rules --rules ${saved("rule.ts", code)}`);
    }
    const script = blocks.flatMap(({ language, code }) => (language === "sql" ? code : [])).join("\n");
    if (script) succeeds(`rowless optimize ${saved("examples/page.sql", script)}`);
  });
}

test("the README's plan runs as it is printed, before and after its rewrite", () => {
  const [, before, after] = textOf("README.md").match(/^\$ cat .*?\n(.*?)^\$ rowless optimize .*?\n(.*?)^```/ms);
  const rows = Array.from({ length: 10 }, (_, id) => `(${id}, 'title ${id}', '${id === 5 ? "de" : "en"}')`);
  for (const text of [before, after]) {
    const script = `${text.replace("PLAN\n", `INSERT INTO docs VALUES ${rows};\nPLAN\n`)} SELECT id FROM picks`;
    const run = spawnSync(process.execPath, [CLI, "run", "-c", script, "--format", "jsonl"], { encoding: "utf8" });
    assert.is(run.status, 0, run.stderr);
    assert.equal(run.stdout.match(/"id":\d+/g), ['"id":2', '"id":9']);
  }
});

test("every link leads to a file, and to a heading that it has", () => {
  const anchorOf = (heading: string): string =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  for (const page of PAGES) {
    for (const [link, path, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(target), `${page}: ${link}`);
      const anchors = anchor && Array.from(textOf(target).matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading));
      assert.ok(!anchor || anchors.includes(anchor), `${page}: ${link}`);
    }
  }
});

test("the README lists every page", () => {
  assert.equal(
    PAGES.slice(1).filter((page) => !textOf("README.md").includes(`(${page})`)),
    [],
  );
});

test.run();
