import { compile } from "../../src/compiler/index.ts";
import type { Compiled } from "../../src/report/compiled.ts";

export const compiled = (text: string, file = "plan.txt"): Promise<Compiled> => compile({ text, file });

/** A Spark plan of `3 × branches + 1` operators, with a needless pair of transitions in each branch. */
export function roundTrips(branches: number): string {
  const lines = Array.from({ length: branches }, (_, i) => {
    const [fork, rail] = i === branches - 1 ? ["+-", " "] : [":-", ":"];
    return `${fork} ColumnarToRow\n${rail}  +- RowToColumnar\n${rail}     +- LocalTableScan [id#${i}]\n`;
  });
  return `== Physical Plan ==\nUnion\n${lines.join("")}`;
}

export const AWKWARD = [
  "</script><!--",
  "<img src=x onerror=alert(1)>",
  '"] `a` #35; %% $& $$x$$',
  "end",
  "direction TB",
  "%%{init: {}}%% **b** _i_",
];

/** A query for each of `AWKWARD` and for a line break, which has it as a literal. */
export const awkwardScript = ["CREATE TABLE t (s STRING);"]
  .concat([...AWKWARD, "a\nend\nb"].map((text) => `SELECT s FROM t WHERE s = '${text}';`))
  .join("\n");
