/** What the text of a sandboxed or restricted call may not say. These checks come before any file is opened. */

import type * as syntax from "../../../grammar/syntax.ts";
import { forbidden } from "../../common/errors.ts";
import type { Settings } from "../settings.ts";

function checkIsOneQuery(script: syntax.Script): void {
  const offender = script.find(({ kind }, i) => kind !== "Query" || i > 0);
  if (offender || script.length === 0)
    throw forbidden("the text of a sandboxed call must be one SQL query", { at: offender?.at });
}

function pathIn(statement: syntax.Statement): syntax.StringLiteral | null {
  if (statement.kind === "CreateTable") return statement.location;
  return statement.kind === "CreateMask" && statement.source.kind === "file" ? statement.source.path : null;
}

export function checkText(script: syntax.Script, { sandbox, restrictions = [], isLibrary }: Settings): void {
  if (sandbox) checkIsOneQuery(script);
  const path = isLibrary && restrictions.length > 0 ? script.map(pathIn).find(Boolean) : undefined;
  if (path) {
    const hint = "give the table in `tables`, or declare it in a call without restrict";
    throw forbidden("the text of a call with restrict cannot attach a path", { at: path.at, hint });
  }
}
