/** The table of functions that exist only over a window. Every aggregate function can be called over one too. */
import { type DataType, DOUBLE, INT } from "../expr/types.ts";

export interface WindowFunction {
  /** The accepted arguments in words, for error messages. */
  readonly takes: string;
  /** A `"count"` is a constant INT, and a `"default"` has the type of the `"value"`. */
  readonly parameters: readonly ("value" | "count" | "default")[];
  readonly required: number;
  /** `"value"` is the type of that argument. */
  readonly returns: DataType | "value";
  /** Whether it reads the rows of a frame. The others take none. */
  readonly usesFrame: boolean;
  /** Whether its result depends on the order of rows that tie. */
  readonly seesTies: boolean;
}

const OF_RANK = { takes: "no arguments", parameters: [], required: 0, usesFrame: false, seesTies: false } as const;

const OF_VALUE = { required: 1, returns: "value", seesTies: true } as const;

const NEIGHBOUR: WindowFunction = {
  ...OF_VALUE,
  takes: "a value, and optionally a constant offset and a default",
  parameters: ["value", "count", "default"],
  usesFrame: false,
};

const EDGE: WindowFunction = { ...OF_VALUE, takes: "one value", parameters: ["value"], usesFrame: true };

export const WINDOW_FUNCTIONS = {
  row_number: { ...OF_RANK, returns: INT, seesTies: true },
  rank: { ...OF_RANK, returns: INT },
  dense_rank: { ...OF_RANK, returns: INT },
  percent_rank: { ...OF_RANK, returns: DOUBLE },
  cume_dist: { ...OF_RANK, returns: DOUBLE },
  ntile: { ...OF_RANK, takes: "a constant over 0", parameters: ["count"], required: 1, returns: INT, seesTies: true },
  lag: NEIGHBOUR,
  lead: NEIGHBOUR,
  first_value: EDGE,
  last_value: EDGE,
  nth_value: { ...EDGE, takes: "a value and a constant over 0", parameters: ["value", "count"], required: 2 },
} as const satisfies Record<string, WindowFunction>;

export type WindowFunctionName = keyof typeof WINDOW_FUNCTIONS;

/** The functions that count the rows or the ties ahead of a row, and look at none after it. */
export type RankingName = "row_number" | "rank" | "dense_rank";

export const isRankingName = (name: string): name is RankingName =>
  name === "row_number" || name === "rank" || name === "dense_rank";

export const isWindowFunctionName = (name: string): name is WindowFunctionName => Object.hasOwn(WINDOW_FUNCTIONS, name);

export const windowFunctionOf = (name: WindowFunctionName): WindowFunction => WINDOW_FUNCTIONS[name];
