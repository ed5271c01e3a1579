import { engineOption } from "../../common/option-names.ts";
import { clip } from "../../common/source.ts";
import { findExpr } from "../../expr/tree.ts";
import { formatOf } from "../../plan/formats.ts";
import type { Plan } from "../../plan/operators.ts";
import { exprsOf, operatorsOf, outputOf } from "../../plan/tree.ts";
import { sparkAccessTo } from "./formats.ts";
import { sparkType, unsendable } from "./sql/text.ts";

/** Refuses by name what Spark could not run, and needs no connection to do so. */
export function checkSendable(plan: Plan): void {
  for (const node of operatorsOf(plan)) {
    if ("table" in node && node.table.differsFromFiles)
      throw unsendable(
        `the table ${clip(node.table.name)}, whose columns are mapped or widened,`,
        `run without ${engineOption()}`,
      );
    if (node.kind === "Write" && node.change)
      throw unsendable(node.change.toUpperCase(), `run without ${engineOption()}`);
    if ("table" in node && !sparkAccessTo(node.table).isSendable)
      throw unsendable(
        `the ${formatOf(node.table).title} table ${clip(node.table.name)}`,
        `run without ${engineOption()}`,
      );
    for (const { type } of outputOf(node)) sparkType(type);
    for (const expr of exprsOf(node)) {
      findExpr(expr, (part) => {
        if (part.kind === "UserCall")
          throw unsendable(`the JavaScript function ${clip(part.name)}`, `run without ${engineOption()}`);
        return !sparkType(part.type);
      });
    }
  }
}
