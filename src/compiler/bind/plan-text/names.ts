/** The subqueries, variables and `Cte`s that enclosing operators define for a line of plan text. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Column, type Expr, variable } from "../../../expr/expr.ts";
import type { DataType } from "../../../expr/types.ts";
import { Namespace } from "../catalog.ts";

interface Typed {
  readonly name: string;
  readonly type: DataType;
}

interface CteColumns {
  readonly name: string;
  readonly columns: readonly Column[];
}

function found<Item extends { readonly name: string }>(
  items: Namespace<Item>,
  name: string,
  at: number,
  fault: string,
): Item {
  const item = items.get(name);
  if (item) return item;
  throw new RowlessError("bad-plan", `${fault}${clip(name)}`, { at, hint: didYouMean(name, items.names()) });
}

export class DefinedNames {
  readonly subqueries: Namespace<Typed>;
  readonly variables: Namespace<Typed>;
  readonly ctes: Namespace<CteColumns>;

  constructor(outer?: DefinedNames) {
    this.subqueries = new Namespace("subquery", outer?.subqueries);
    this.variables = new Namespace("variable", outer?.variables);
    this.ctes = new Namespace("Cte", outer?.ctes);
  }

  readonly subquery = (name: string, at: number): Typed =>
    found(this.subqueries, name, at, "no Subquery above this line defines ");

  readonly variable = (written: string, at: number): Expr => {
    const { name, type } = found(this.variables, written, at, "no Apply or Subquery above this line defines $");
    return variable(name, type);
  };

  cte({ text, at }: syntax.Name): CteColumns {
    return found(this.ctes, text, at, "no Cte above this line defines ");
  }
}
