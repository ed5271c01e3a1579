/** Normalizes the reason for a fallback, so that like fallbacks can be grouped, and finds advice for it. */
import type { Diagnosis } from "../../../optimizer/layout/profile.ts";
import type { Plan } from "../../../plan/operators.ts";
import type { EngineProfile } from "../../engine-profile.ts";
import { type Replacements, replaceEach } from "../../text.ts";

/** A reason is truncated before it is compared: the rest is an expression's text, or a schema. */
const MAX_REASON_LENGTH = 2000;

const PARTICULARS: Replacements = [
  [/(?:`[^`]*`|[\p{L}\p{N}_$.]+)#\d+L?/gu, "_"],
  [/#\d+L?/g, ""],
  [/\[(plan_id|id|QueryId)=\w*\]/g, "[$1=_]"],
  [/StructField\(.+?,(?=[A-Z]\w*Type)/g, "StructField(_,"],
  [/(?<=struct<|,)\w+:(?=[a-z])/g, "_:"],
  [/\b(column|field|attribute) (['"`]).*?\2/gi, "$1 _"],
  [/(\bScan \w+ )\w+(?:\.\w+)+/g, "$1_"],
  [/\$\$Lambda\S*|@[\da-f]{6,8}\b/g, ""],
  [/\b_(?:, ?_\b)+/g, "_"],
];

/** The reasons that engines give for an operator that fell back only because of another. */
const BLAMES_ITS_INPUT =
  /because (?:the following|not all|its) child|child(?:ren| plan)? (?:is|are|was|were) not (?:native|a Comet)|without columnar children/;

const RUNS_PYTHON = /Python|Pandas|InArrow/;
const CALL = /(?<![\w.#])([A-Za-z_]\w*|<lambda>)\(/g;
const COMMONPLACE =
  /^(?:(?:partial_|merge_|finalmerge_)?(?:sum|count|min|max|avg)|cast|coalesce|isnull|isnotnull|if|in|not|and|or|\w*partitioning|\w*frame\$?|windowspecdefinition|knownnotnull|[A-Z]\w*[a-z]\w*)$/;

const callsIn = (args: string): string[] => [
  ...new Set(Array.from(args.slice(0, MAX_REASON_LENGTH).matchAll(CALL), ([, name]) => name)),
];

/** The setting that a reason names, with the value that it asks for. */
function settingIn(reason: string): string | null {
  const [, name, value] = /\bset (spark\.[\w.]*\w)(?:=| to )['"]?(\w+)/i.exec(reason) ?? [];
  if (name !== undefined) {
    const isRisky = /incompat|not (?:fully|100%) compatible/i.test(reason);
    return `set ${name}=${value}${isRisky ? ", if results may differ from Spark's" : ""}`;
  }
  const mentioned = /\bspark\.(?:comet|gluten|rapids|databricks|sql|shuffle)\.[\w.]*\w/.exec(
    reason.replace(/org\.apache\.\S+/g, ""),
  );
  return mentioned && `look at the setting ${mentioned[0]}`;
}

export function diagnose(operator: Plan, engine: EngineProfile): Diagnosis {
  if (operator.kind !== "Foreign") return { cause: null, udfs: [], calls: [], remedy: null };
  const { name, args } = operator;
  const reason = operator.reason?.slice(0, MAX_REASON_LENGTH) ?? "";
  const calls = name.includes("Scan") ? [] : callsIn(args).filter((call) => !COMMONPLACE.test(call));
  const subject = `${name} ${args.slice(0, 100).replaceAll("\n", " ")}\n${reason}`;
  const runsPython = RUNS_PYTHON.test(name);
  return {
    cause: reason === "" || BLAMES_ITS_INPUT.test(reason) ? null : replaceEach(reason, PARTICULARS),
    udfs: runsPython ? callsIn(args).filter((call) => call !== "cast") : [],
    calls: runsPython ? [] : calls,
    remedy: settingIn(reason) ?? engine.remedies?.find(([pattern]) => pattern.test(subject))?.[1] ?? null,
  };
}
