/** Reads and edits the fields of Lance's printed operators that a mask affects. */
import type { Foreign } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";

export const LANCE_LAYOUT = "arrow";

/** The mask as a setting of the whole scanner: it restricts every source beneath it, before any limit or top-k. */
export const EXTERNAL_MASK = "ExternalMask";

export const NO_FILTER = "--";

/** The operators that search an index. Any input that they read rows from is their prefilter. */
export const INDEX_SEARCHES: ReadonlySet<string> = new Set(["ANNSubIndex", "MatchQuery", "PhraseQuery"]);

/** The operators that score every row of their input. */
export const FLAT_SEARCHES: ReadonlySet<string> = new Set(["KNNVectorDistance", "FlatMatchQuery"]);

export function lanceNode(name: string, args: string, inputs: readonly Plan[], line: number): Foreign {
  return { kind: "Foreign", name, args, inputs, line, gives: LANCE_LAYOUT, takes: inputs.map(() => LANCE_LAYOUT) };
}

/** An operator's own fields, and what analyze output puts after them. */
export function splitMetrics(args: string): [fields: string, metrics: string] {
  const at = args.lastIndexOf(", metrics=[");
  // A quote after the match means that the words were in a filter's literal.
  return at === -1 || args.includes('"', at) ? [args, ""] : [args.slice(0, at), args.slice(at)];
}

/** Lance 13 prints the fetch of more columns for rows already chosen as a read. */
export const isLateFetch = ({ name, args }: Foreign): boolean =>
  name === "LanceRead" && /, source=stream\(\w+\)/.test(args) && !args.includes(", full_filter=");

export type Range = readonly [start: bigint, end: bigint];

export interface ReadFields {
  readonly before: Range | null;
  readonly after: Range | null;
  readonly filter: string;
  readonly refine: string;
  /** The same fields with no range, and with the whole filter as the refine. */
  readonly refined: () => string;
}

const RANGES = /, range_before=(?:None|Some\((\d+)\.\.(\d+)\)), range_after=(?:None|Some\((\d+)\.\.(\d+)\))/;
const FILTER = ", full_filter=";
const REFINE = ", refine_filter=";

/** Gives nothing if a field is absent, or if a literal makes it unclear where the filter ends. */
export function readFields(args: string): ReadFields | undefined {
  const [fields, metrics] = splitMetrics(args);
  const at = fields.indexOf(FILTER);
  const head = fields.slice(0, at);
  const ranges = RANGES.exec(head);
  if (at === -1 || !ranges) return undefined;
  const both = fields.slice(at + FILTER.length);
  const half = both.slice(0, (both.length - REFINE.length) / 2);
  const filters = both === half + REFINE + half ? [half, half] : both.split(REFINE, 3);
  if (filters.length !== 2) return undefined;
  const [filter, refine] = filters;
  const range = (i: number): Range | null => (ranges[i] ? [BigInt(ranges[i]), BigInt(ranges[i + 1])] : null);
  const refined = (): string =>
    head.replace(RANGES, ", range_before=None, range_after=None") + FILTER + filter + REFINE + filter + metrics;
  return { before: range(1), after: range(3), filter, refine, refined };
}

const AND = " AND ";

function findMask(fields: string, field: string): { at: number; terms: string[] } | undefined {
  const at = fields.lastIndexOf(`${field}=[`);
  if (at === -1 || fields.indexOf("]", at) !== fields.length - 1) return undefined;
  return { at, terms: fields.slice(at + field.length + 2, -1).split(AND) };
}

/** The masks that an operator's last field shows, which are ANDed. */
export const maskTerms = ({ args }: Foreign): readonly string[] => findMask(splitMetrics(args)[0], "mask")?.terms ?? [];

/** ANDs masks into the operator's last field. An operator that has them all keeps its identity. */
export function withMask(node: Foreign, terms: readonly string[], field = "mask"): Foreign {
  const [fields, metrics] = splitMetrics(node.args);
  const shown = findMask(fields, field);
  if (terms.every((term) => shown?.terms.includes(term))) return node;
  const head = shown ? fields.slice(0, shown.at) : fields && `${fields}, `;
  const all = [...new Set((shown?.terms ?? []).concat(terms))];
  return { ...node, args: `${head}${field}=[${all.join(AND)}]${metrics}` };
}
