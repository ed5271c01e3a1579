/** Lines of plan text → a tree, by their indentation. */

import { RowlessError } from "../src/common/errors.ts";
import { checkLimit } from "../src/common/limits.ts";
import { counted } from "../src/common/source.ts";
import { OPERATOR_KINDS, OPERATORS } from "../src/plan/operator-table.ts";
import type { Operator, OperatorLine } from "./syntax.ts";

/** Plan text can spell every operator but another engine's. */
export const OPERATOR_NAMES: readonly OperatorLine["kind"][] = OPERATOR_KINDS.filter((kind) => kind !== "Foreign");

const OPERATOR_WORDS: ReadonlySet<string | undefined> = new Set(OPERATOR_NAMES.map((name) => name.toLowerCase()));

export const isOperatorName = (word: string | undefined): boolean => OPERATOR_WORDS.has(word);

export interface IndentedLine {
  readonly indentation: string;
  readonly line: OperatorLine;
}

function inputsWanted(line: OperatorLine, given: number): number {
  if ("names" in line) return 1 + line.names.length;
  const { arity } = OPERATORS[line.kind];
  return arity === "one or more" ? Math.max(1, given) : arity;
}

function checkInputs(operator: Operator): void {
  const { kind, children, at } = operator;
  const wanted = inputsWanted(operator, children.length);
  if (children.length === wanted) return;
  const least = OPERATORS[kind].arity === "one or more" ? "at least " : "";
  const takes = wanted === 0 ? "no input" : least + counted(wanted, "input");
  throw new RowlessError("syntax", `${kind} takes ${takes}, but has ${children.length || "none"}`, {
    at: children.at(wanted)?.at ?? at,
    hint: "an operator's inputs are the lines indented under it",
  });
}

export function treeOf(lines: readonly IndentedLine[]): Operator {
  const operators: Operator[] = [];
  const open: { readonly indentation: string; readonly children: Operator[] }[] = [];
  for (const { indentation, line } of lines) {
    const { at } = line;
    const above = open.at(-1)?.indentation;
    if (above !== undefined && !(indentation.length > above.length && indentation.startsWith(above))) {
      const sibling = open.findLastIndex((level) => level.indentation === indentation);
      if (sibling === -1) {
        const hint = new Set(above + indentation).size > 1 ? "it mixes tabs and spaces" : undefined;
        throw new RowlessError("syntax", "this indentation matches no operator above it", { at, hint });
      }
      if (sibling === 0) {
        const hint = "indent this line under its parent, or end the plan before it with ;";
        throw new RowlessError("syntax", "a plan has one root", { at, hint });
      }
      open.length = sibling;
    }
    const children: Operator[] = [];
    const operator = { ...line, children };
    open.at(-1)?.children.push(operator);
    checkLimit("depth", open.push({ indentation, children }), at);
    checkLimit("operators", operators.push(operator), at);
  }
  operators.forEach(checkInputs);
  return operators[0];
}
