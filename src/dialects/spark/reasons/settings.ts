/** The remedy that a reason states itself: the settings that it names, and the condition that it puts on them. */

const NAME = String.raw`spark\.[\w.]*\w`;
/** One value for one setting or for several, as in `a and b to true`. */
const ASSIGNMENT = new RegExp(
  String.raw`((?:${NAME}['"]?(?:,| and|, and) ['"]?){0,5}${NAME})['"]?(?: ?= ?| to )['"]?(\w+)`,
  "g",
);
const CHANGES_RESULTS = /incompat|not (?:fully |100% )?compatible|correctness|differ/i;
const STATES_CONDITION = /slower|experimental|\bonly (?:if|when)\b|\bif you (?:know|are)\b/i;

const sentencesOf = (reason: string): string[] => reason.split(/\.(?:,? +|$)|; /).filter(Boolean);

/** A setting that comes before the word `set` is the state that the reason complains of, and not its advice. */
function assignmentsIn(sentence: string): string[] {
  const advice = /\b(?:set|setting) (?:both )?['"]?spark\..*/is.exec(sentence)?.[0] ?? "";
  return [...advice.matchAll(ASSIGNMENT)].flatMap(([, names, value]) =>
    Array.from(names.matchAll(new RegExp(NAME, "g")), ([name]) => `${name}=${value}`),
  );
}

export function statedRemedy(reason: string): string | null {
  const sentences = sentencesOf(reason);
  const assignments = [...new Set(sentences.flatMap(assignmentsIn))];
  if (assignments.length === 0) return null;
  const conditions = sentences.filter((sentence) => {
    const prose = sentence.replace(new RegExp(`${NAME}|https?:\\S+`, "g"), "");
    return CHANGES_RESULTS.test(prose) || STATES_CONDITION.test(prose);
  });
  const risks = [...(CHANGES_RESULTS.test(reason) ? ["results may differ from Spark's"] : []), ...new Set(conditions)];
  return `set ${assignments.join(" and ")}${risks.length > 0 ? `. Risk: ${risks.join("; ")}` : ""}`;
}

/** A setting that the reason mentions without a value. */
export const mentionedSetting = (reason: string): string | undefined =>
  /\bspark\.(?:comet|gluten|rapids|databricks|sql|shuffle)\.[\w.]*\w/.exec(
    reason.replace(/org\.apache\.\S+/g, ""),
  )?.[0];
