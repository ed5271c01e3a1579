/** Normalizes the reason for a fallback, so that like fallbacks can be grouped, and finds advice for it. */
import { type Diagnosis, UNEXPLAINED } from "../../../optimizer/layout/profile.ts";
import type { Foreign } from "../../../plan/foreign.ts";
import type { Plan } from "../../../plan/operators.ts";
import type { EngineProfile, Manual } from "../../engine-profile.ts";
import { type Replacements, replaceEach } from "../../text.ts";
import { callsLeftToJvm, notableCalls, pythonUdfs } from "./calls.ts";
import { adviceOnChecker } from "./checker.ts";
import { mentionedSetting, statedRemedy } from "./settings.ts";

/** A reason is truncated before it is compared: the rest is an expression's text, or a schema. */
const MAX_REASON_LENGTH = 2000;

const PARTICULARS: Replacements = [
  [/(?:`[^`]*`|[\p{L}\p{N}_$.]+)#\d+L?/gu, "_"],
  [/#\d+L?/g, ""],
  [/\b(?!https?:)([a-z][a-z\d]{1,15}:\/{1,3})[^\s,;)\]]*[^\s,;)\].]/g, "$1_"],
  [/\b(\w{2,16}:\/+_)(?:, ?\1)+/g, "$1"],
  [/(?<=[\s([])\/[\w.=-]+\/[^\s,;)\]]*[^\s,;)\].]/g, "/_"],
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

/** A broadcast is native only under a native join, and some engines say so. */
const BLAMES_ITS_CONSUMER = /only works on the GPU if being used with|BroadcastHashJoin.* (?:is|are) not/;

const RUNS_PYTHON = /Python|Pandas|InArrow/;

/** A scan is named with its format, since scans of two formats fall back for different reasons. */
function nameWithFormat({ name, args }: Foreign): string {
  const format = name === "FileScan" ? /^\w+/.exec(args)?.[0] : undefined;
  return format ? `${name} ${format}` : name;
}

function nextStep(cause: string | null, manual: Manual | undefined): string | null {
  if (!manual) return null;
  if (cause === null) return `to get the reason, ${manual.toGetReasons}`;
  const setting = mentionedSetting(cause);
  if (setting) return `look at the setting ${setting}`;
  return `rowless knows no remedy: rewrite the query to avoid this, or look for a release that supports it in ${manual.supportTables}`;
}

function callsOf({ name, args }: Foreign, consumers: readonly Plan[]): string[] {
  if (name.includes("Scan") || RUNS_PYTHON.test(name)) return [];
  return name.startsWith("ColumnarPartial") ? callsLeftToJvm(args, consumers) : notableCalls(args);
}

export function diagnose(operator: Plan, engine: EngineProfile, consumers: readonly Plan[] = []): Diagnosis {
  if (operator.kind !== "Foreign") return UNEXPLAINED;
  const { name, args, constraints } = operator;
  if (constraints) return { ...UNEXPLAINED, ...adviceOnChecker(operator, constraints, consumers.at(-1), engine) };
  const reason = operator.reason?.slice(0, MAX_REASON_LENGTH) ?? "";
  const isBroadcast = name === "BroadcastExchange";
  const isConsequence = BLAMES_ITS_INPUT.test(reason) || (isBroadcast && BLAMES_ITS_CONSUMER.test(reason));
  const cause = reason === "" || isConsequence ? null : replaceEach(reason, PARTICULARS);
  const subject = `${name} ${args.slice(0, 100).replaceAll("\n", " ")}\n${reason}`;
  const stated = cause === null ? null : statedRemedy(cause);
  const documented = engine.manual?.remedies.find(([pattern]) => pattern.test(subject))?.[1];
  // The manual's remedy is the fuller one where it has every setting that the reason names.
  const isCovered = stated?.match(/spark\.[\w.]+=\w+/g)?.every((setting) => documented?.includes(setting)) ?? true;
  const remedy = (isCovered ? documented : undefined) ?? stated;
  const udfs = RUNS_PYTHON.test(name) ? pythonUdfs(args) : [];
  const isPartial = name.startsWith("ColumnarPartial");
  const isGuess = cause === null && udfs.length === 0 && !isPartial;
  return {
    cause,
    name: nameWithFormat(operator),
    udfs,
    calls: callsOf(operator, consumers),
    remedy,
    next: remedy === null || isGuess ? nextStep(cause, engine.manual) : null,
    followsConsumer: isBroadcast && cause === null,
  };
}
