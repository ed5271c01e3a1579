/** What rowless needs in order to read another engine's plans. */
import type { Exemption } from "../optimizer/layout/coverage.ts";
import type { Profile } from "../optimizer/layout/profile.ts";
import type { SqlExecution } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";

/** A mask from outside, as a file or as the library gave it. */
export interface MaskDigest {
  readonly table: string;
  readonly mode: "allow" | "block";
  /** The SHA-256 of the mask's bytes, in hexadecimal. */
  readonly digest: string;
  readonly path?: string;
}

export interface EnginePlan {
  readonly plan: Plan;
  readonly profile: Profile;
  readonly line: number;
  /** Caveats and advice that come from reading the plan. */
  readonly notes?: readonly string[];
  /** The notes that bear on a report of many plans. */
  readonly reportNotes?: readonly string[] | undefined;
  /** Why the plan's native share is not a measure of the engine, if it is not. */
  readonly exemption?: Exemption | undefined;
  /** Reads the initial plan, where the text shows one beside the final plan. */
  readonly initial?: (() => Plan) | undefined;
  readonly execution?: SqlExecution;
  /** The name of the application, if the plan is from an event log that gives it. */
  readonly application?: string | undefined;
}

export interface EnginePlans {
  readonly plans: readonly EnginePlan[];
  /** The source with each plan replaced by the one at its position in `after`, and all else as it was. */
  readonly print: (after: readonly Plan[]) => string;
}

export interface EngineDialect {
  /** Whether a text that does not start as SQL does is in this dialect. Leading comments have been cut off. */
  readonly detect: (content: string) => boolean;
  /** Whether a text that starts as SQL does goes on to show a plan in this dialect, as a shell's transcript does. */
  readonly detectAfterSql?: (text: string) => boolean;
  /** Whether a text that failed as SQL is a mangled plan in this dialect. */
  readonly resembles?: (text: string) => boolean;
  /** The text without what a log or a mail added to its lines, which keep their numbers. */
  readonly unwrap?: (text: string) => string;
  readonly read: (text: string, masks: readonly MaskDigest[]) => EnginePlans;
  /** Whether the engine's plans can show a mask. */
  readonly takesMasks: boolean;
  /** Masks what differs between two plannings of one query. Masking twice is the same as masking once. */
  readonly withoutVolatile: (text: string) => string;
}
