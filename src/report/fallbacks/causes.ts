/** The fallbacks of many plans, grouped by root cause and ranked. */
import { counted, grouped } from "../../common/source.ts";
import {
  type Coverage,
  coverageOf,
  type RootCause,
  rootCausesOf,
  standingsOf,
} from "../../optimizer/layout/coverage.ts";
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { type CompiledPlan, planAsRun } from "../compiled.ts";

export interface Cause {
  /** The engine's own words, with column names and ids masked. */
  reason: string | null;
  /** The operators at fault, and the functions that they call. */
  subject: string;
  plans: number;
  /** The operators at fault, and the operators that fell back because of them. */
  operators: number;
  /** The rows that the transitions around those operators converted, where a log says. */
  rows: number | null;
  remedy: string | null;
}

/** What `rowless report --format json` prints. */
export interface Report {
  plans: number;
  coverage: Coverage;
  causes: Cause[];
}

export interface LocatedCause extends Cause {
  /** The operators of the cause, by the position of their plan. */
  readonly places: ReadonlyMap<number, readonly Plan[]>;
}

export interface LocatedReport extends Report {
  causes: LocatedCause[];
}

export const percentOf = ({ native, eligible }: Coverage): number =>
  eligible === 0 ? 100 : Math.floor((100 * native) / eligible);

export const shareText = (coverage: Coverage): string =>
  `${grouped(coverage.native)} of ${counted(coverage.eligible, "operator")} native (${percentOf(coverage)}%)`;

export const costText = ({ plans, operators, rows }: Cause): string =>
  [
    ...(rows === null ? [] : [`${counted(rows, "row")} converted`]),
    counted(plans, "plan"),
    counted(operators, "operator"),
  ].join(", ");

const MAX_NAMES = 5;

function formatNameList(names: Iterable<string>): string {
  const all = [...names];
  return all.slice(0, MAX_NAMES).join(", ") + (all.length > MAX_NAMES ? ` and ${all.length - MAX_NAMES} more` : "");
}

interface Group {
  readonly reason: string | null;
  /** Stands in for the subject where no operator is at fault. */
  readonly heading: string | undefined;
  /** Fallbacks that no engine could run natively, or that the engine has not planned yet. */
  readonly isExempt: boolean;
  readonly names: Set<string>;
  readonly functions: string;
  readonly places: Map<number, Plan[]>;
  rows: number | null;
  remedy: string | null;
}

function causeHeading({ exemption }: CompiledPlan, { native }: Coverage, { diagnosis }: RootCause): string | undefined {
  if (diagnosis.cause !== null || diagnosis.udfs.length > 0) return undefined;
  if (exemption) return `a plan that ${exemption}`;
  return native === 0 ? "a plan with no native operator" : undefined;
}

function calledFunctions({ diagnosis: { cause, udfs, calls } }: RootCause): string {
  if (udfs.length > 0) return ` for the Python UDF ${formatNameList(udfs)}`;
  return cause === null && calls.length > 0 ? ` with ${formatNameList(calls.map((name) => `${name}()`))}` : "";
}

function causeOf({ reason, heading, names, functions, places, rows, remedy }: Group): LocatedCause {
  const operators = [...places.values()].reduce((sum, { length }) => sum + length, 0);
  return {
    reason,
    subject: heading ?? formatNameList(names) + functions,
    plans: places.size,
    operators,
    rows,
    remedy,
    places,
  };
}

export function buildLocatedReport(plans: readonly CompiledPlan[]): LocatedReport {
  const groups = new Map<string, Group>();
  const total = { native: 0, eligible: 0 };
  for (const [position, compiled] of plans.entries()) {
    const plan = planAsRun(compiled);
    const coverage = coverageOf(standingsOf(plan, compiled.profile));
    total.native += coverage.native;
    total.eligible += coverage.eligible;
    for (const root of rootCausesOf(plan, compiled.profile)) {
      const { cause: reason, udfs, remedy } = root.diagnosis;
      const heading = causeHeading(compiled, coverage, root);
      const functions = heading ? "" : calledFunctions(root);
      const key = JSON.stringify([heading ?? reason ?? operatorName(root.operators[0]), functions, reason === null]);
      const isExempt = heading !== undefined && compiled.exemption !== undefined;
      const group = groups.get(key) ?? {
        reason,
        heading,
        isExempt,
        functions,
        names: new Set(),
        places: new Map(),
        rows: null,
        remedy: null,
      };
      groups.set(key, group);
      const atFault = reason === null && udfs.length === 0 ? root.operators : root.operators.slice(0, 1);
      for (const operator of atFault) group.names.add(operatorName(operator));
      const places = group.places.get(position) ?? [];
      for (const operator of root.operators) places.push(operator);
      group.places.set(position, places);
      if (!heading) group.remedy ??= remedy;
      for (const transition of root.transitions) {
        const rows = transition.kind === "Foreign" ? transition.recorded?.rows : undefined;
        if (rows !== undefined) group.rows = (group.rows ?? 0) + rows;
      }
    }
  }
  const rankCauses = (isExempt: boolean): LocatedCause[] =>
    [...groups.values()]
      .filter((group) => group.isExempt === isExempt)
      .map(causeOf)
      .sort((a, b) => (b.rows ?? -1) - (a.rows ?? -1) || b.plans - a.plans || b.operators - a.operators);
  return { plans: plans.length, coverage: total, causes: [...rankCauses(false), ...rankCauses(true)] };
}

export function buildFallbackReport(plans: readonly CompiledPlan[]): Report {
  const { causes, ...totals } = buildLocatedReport(plans);
  return { ...totals, causes: causes.map(({ places, ...cause }) => cause) };
}
