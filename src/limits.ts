import { RowlessError } from "./errors.ts";

const MB = 1024 * 1024;

const LIMITS = {
  text: { most: 64 * MB, refusal: "the text is over the limit of 64 MB" },
  nesting: { most: 200, refusal: "expressions or subqueries are nested past the limit of 200" },
  chain: { most: 1000, refusal: "an expression is past the limit of 1,000 chained operators" },
  operators: { most: 100_000, refusal: "the plan is over the limit of 100,000 operators" },
  depth: { most: 1000, refusal: "the plan is past the limit of 1,000 operators deep" },
  maskFile: { most: 512 * MB, refusal: "the mask file is over the limit of 512 MB" },
  commit: { most: 500 * MB, refusal: "a commit of the Delta log is over the limit of 500 MB" },
  maskFragments: { most: 1_000_000, refusal: "the mask is over the limit of 1,000,000 fragments" },
} as const;

export type Limit = keyof typeof LIMITS;

export const limitOf = (limit: Limit): number => LIMITS[limit].most;

export function checkLimit(limit: Limit, amount: number, at?: number): void {
  if (amount > LIMITS[limit].most) throw new RowlessError("limit", LIMITS[limit].refusal, { at });
}
