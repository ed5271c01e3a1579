import type { Engine } from "../backends/backend.ts";
import { engineAt } from "../backends/index.ts";

export interface EngineFlags {
  readonly engine?: string;
}

/** Calls `work` with the engine that `--engine` names, if any, and closes the connection afterwards. */
export async function withEngine<T>(flags: EngineFlags, work: (engine: Engine | undefined) => Promise<T>): Promise<T> {
  const engine = flags.engine === undefined ? undefined : await engineAt(flags.engine);
  try {
    return await work(engine);
  } finally {
    await engine?.connection.close();
  }
}
