/** Long work at a terminal: a line of progress, and Ctrl-C. */

import { grouped } from "../common/source.ts";
import type { RunOptions } from "../session/index.ts";

/** Work that ends sooner shows no progress. */
const QUIET_MS = 1000;
const REDRAW_MS = 200;

type Watched = Parameters<NonNullable<RunOptions["watch"]>>[0];

export interface Progress extends RunOptions {
  readonly signal: AbortSignal;
}

let isShown = false;

/** Call it before writing anything else to the terminal. */
export function clearProgress(): void {
  if (isShown) process.stderr.write("\r\x1b[K");
  isShown = false;
}

function scanned(measures: Watched | undefined): string {
  let rows = 0;
  for (const [{ kind }, measured] of measures ?? []) if (kind === "Scan") rows += measured.rows;
  return `running: ${grouped(rows)} rows scanned`;
}

function showProgress(work: Watched | string | undefined, milliseconds: number): void {
  const text = `${typeof work === "string" ? work : scanned(work)}, ${Math.floor(milliseconds / 1000)} s`;
  process.stderr.write(`\r${text.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  isShown = true;
}

/** The first Ctrl-C aborts the work, which then cleans up after itself. A second one ends the process at once. */
export async function withProgress<T>(work: (attendant: Progress) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  const start = performance.now();
  let current: Watched | string | undefined;
  const redraw = (): void => {
    const elapsed = performance.now() - start;
    if (elapsed >= QUIET_MS) showProgress(current, elapsed);
  };
  const timer = process.stderr.isTTY && process.env.TERM !== "dumb" ? setInterval(redraw, REDRAW_MS) : undefined;
  const watch = (work: Watched | string): void => {
    current = work;
  };
  process.once("SIGINT", interrupt);
  try {
    return await work({ signal: controller.signal, watch: timer && watch, report: watch });
  } finally {
    process.off("SIGINT", interrupt);
    clearInterval(timer);
    clearProgress();
  }
}
