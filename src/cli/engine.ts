import type { SparkBackend } from "../backends/spark/backend.ts";

export interface EngineFlags {
  readonly engine?: string;
}

/** Gives the work the engine that `--engine` names, if any, and lets go of it afterwards. */
export async function withEngine(
  flags: EngineFlags,
  work: (engine: SparkBackend | undefined) => Promise<void>,
): Promise<void> {
  const engine =
    flags.engine === undefined
      ? undefined
      : new (await import("../backends/spark/backend.ts")).SparkBackend(flags.engine);
  try {
    await work(engine);
  } finally {
    await engine?.close();
  }
}
