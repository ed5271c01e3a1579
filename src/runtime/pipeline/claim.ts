/** Decides who runs a piece that has been sent to a worker: that worker, or the main thread if it comes free first. */

/** Each element says who has one piece. */
export type Claims = Int32Array;

const CLAIMANTS = { nobody: 0, worker: 1, main: 2 };

/** Only the last pieces of a pipeline can be taken back, and no more than this many. */
export const MAX_CLAIMS = 64;

export const newClaims = (): Claims => new Int32Array(new SharedArrayBuffer(4 * MAX_CLAIMS));

/** Whether the piece is now that side's. A worker can claim it again, as one does that takes over from a dead thread. */
export function tryClaim(claims: Claims, claim: number, side: "worker" | "main"): boolean {
  const before = Atomics.compareExchange(claims, claim, CLAIMANTS.nobody, CLAIMANTS[side]);
  return before === CLAIMANTS.nobody || before === CLAIMANTS[side];
}
