/** The statements of a user's script, each with its tables declared anew in memory so that they can be given other rows. */
import type { Compilation } from "../compiler/index.ts";
import { tablesReadBy } from "../plan/analysis/uses.ts";
import { printScript } from "../plan/print/script.ts";
import type { Statement } from "../plan/statements.ts";
import type { Draft } from "./case.ts";

export interface GivenDraft extends Draft {
  /** The statement's file and line. */
  readonly place: string;
}

export function draftsIn({ script, plans, source }: Compilation): GivenDraft[] {
  const statements = script?.statements ?? [];
  return statements
    .filter((statement) => statement.kind === "Plan")
    .map((statement, at) => {
      const { trace, line } = plans[at];
      const plan = trace.before;
      const used = [
        ...tablesReadBy(plan),
        ...tablesReadBy(trace.baseline),
        ...(plan.kind === "Write" ? [plan.table] : []),
      ];
      const isUsed = (name: string): boolean => used.some((table) => table.name === name);
      const needed = statements.slice(0, statements.indexOf(statement)).flatMap((each): Statement | [] => {
        if (each.kind === "CreateMask") return isUsed(each.mask.table) ? each : [];
        if (each.kind === "CreateIndex") return isUsed(each.index.table) ? each : [];
        if (each.kind !== "CreateTable") return each.kind === "CreateFunction" ? each : [];
        const table = {
          ...each.table,
          keys: each.table.keys?.map((key) => ({ ...key, isEnforced: false })),
          format: "memory",
          location: null,
          options: undefined,
          partitionedBy: [],
        } as const;
        return used.includes(each.table) ? { ...each, table, ifNotExists: false } : [];
      });
      // A printed string has its line breaks escaped, so these split the text only between statements.
      const texts = printScript([...needed, { ...statement, plan }])
        .split(";\n")
        .map((text) => text.trim());
      return {
        declarations: texts.slice(0, -2).map((text) =>
          text
            .replace(/\(\n +/, "(")
            .replace(/\n +/g, " ")
            .replace("\n", ""),
        ),
        statement: texts.at(-2) ?? "",
        place: `${source.file ?? "<input>"}:${line}`,
      };
    });
}
