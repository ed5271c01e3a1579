/** Building an index on the main thread without holding the event loop. */
import type { Region } from "../../common/memory/region.ts";
import type { Owner } from "../../common/threads/pool.ts";
import type { Execution } from "../execution.ts";

export interface BuildContext {
  /** Where the index lies. It is freed when the join ends. */
  readonly region: Region;
  readonly owner: Execution;
  /** Has something else freed along with the region. */
  own<Held extends { free(): void }>(held: Held): Held;
}

export const STEP_ROWS = 2 ** 16;

/** Does `work` on each range of `size` rows, and may pause between them. */
export async function inSteps(
  length: number,
  owner: Owner,
  work: (from: number, to: number) => void,
  size = STEP_ROWS,
): Promise<void> {
  for (let from = 0; from < length; from += size) {
    work(from, Math.min(length, from + size));
    if (from + size < length) await owner.pause();
  }
}
