/** Runs the command: built and spawned as a user does, or in this process, which is far quicker. */
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { dispatch } from "../../src/cli/dispatch.ts";

export { folderWith } from "./temporary-folder.ts";

export const CLI = resolve("dist/cli.cjs");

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

/** For cases that need no standard input or environment of their own. */
export async function inProcess(args: readonly string[], { cwd = "." }: Pick<RunOptions, "cwd"> = {}): Promise<Ran> {
  const { stdout, stderr, exitCode, env } = process;
  const [home, writeOut, writeError] = [process.cwd(), stdout.write, stderr.write];
  const written = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    process[name].write = (text): boolean => {
      written[name] += text;
      return true;
    };
  const { isTTY } = stdout;
  try {
    process.chdir(cwd);
    process.exitCode = 0;
    process.env = { ...env, FORCE_COLOR: "0" };
    stdout.isTTY = false;
    await dispatch(args);
    return { status: Number(process.exitCode), ...written };
  } finally {
    Object.assign(stdout, { write: writeOut, isTTY });
    stderr.write = writeError;
    Object.assign(process, { exitCode, env });
    process.chdir(home);
  }
}
