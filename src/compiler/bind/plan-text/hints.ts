/** Hints for a line that was meant as an operator, and is misspelt or spelt as another engine would. */

import { isOperatorName, OPERATOR_NAMES } from "../../../../grammar/plan-tree.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";

/** The operators of DataFusion's logical plans whose names rowless does not share. */
const DATAFUSION_LINE =
  /^[| \t]*(?:(?:Projection|TableScan|SubqueryAlias|WindowAggr): |(?:logical|physical)_plan *\|)/m;

const DATAFUSION_HINT =
  "this looks like a plan from DataFusion, which rowless does not read; give the query's SQL, or plan text such as Project a above Scan t";

function hintAt(line: string, column: number, given: string | undefined): string | undefined {
  const [start, word, colon] = /^\s*([A-Za-z]+)(:?)/.exec(line) ?? [];
  if (start === undefined || column > start.length) return undefined;
  if (colon && isOperatorName(word.toLowerCase())) return `write ${word} with no colon after it`;
  const stem = word.replace(/Exec$/, "");
  if (stem !== word && isOperatorName(stem.toLowerCase())) return `write ${stem}, without Exec`;
  return given === undefined && !isOperatorName(word.toLowerCase()) ? didYouMean(word, OPERATOR_NAMES) : undefined;
}

/** Gives a located syntax error a better hint, if its text shows one of these slips. */
export function withPlanHint(error: RowlessError, text: string): RowlessError {
  const { code, message, location, excerpt } = error;
  if ((code !== "syntax" && code !== "unsupported") || !location) return error;
  const line = text.split("\n", location.line).at(-1) ?? "";
  const hint = DATAFUSION_LINE.test(text)
    ? DATAFUSION_HINT
    : code === "syntax" && hintAt(line, location.column, error.hint);
  return hint ? Object.assign(new RowlessError(code, message, { hint }), { location, excerpt }) : error;
}
