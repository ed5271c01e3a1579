/** Runs the built command as a user does. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const CLI = resolve("dist/cli.js");

export interface Ran {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly input?: string | Uint8Array;
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export const rowless = (args: readonly string[], { input = "", cwd, env }: RunOptions = {}): Ran =>
  spawnSync(process.execPath, [CLI, ...args], {
    input,
    cwd,
    env: { ...process.env, NO_COLOR: undefined, FORCE_COLOR: undefined, ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });

const root = mkdtempSync(join(tmpdir(), "rowless "));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

/** A new folder with these files, a space in its path, and no node_modules above it. */
export function folderWith(files: Record<string, string | Uint8Array>): string {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
