import type { Expr } from "./expr.ts";
import { operandsOf, sameExpr } from "./tree.ts";

/** A hash that is equal for structurally equal expressions. */
function hashOf(expr: Expr): number {
  let hash = expr.kind === "Column" ? expr.id : expr.kind.length;
  if (expr.kind === "GetField") hash += expr.index;
  const value = expr.kind === "Literal" ? expr.value : expr.kind === "InList" ? expr.values[0] : "";
  const text = typeof value === "object" ? "" : String(value);
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  for (const operand of operandsOf(expr)) hash = (Math.imul(hash, 65_599) + hashOf(operand)) | 0;
  return hash;
}

/** Finds items by their expression. A lookup takes the same time however many there are. */
export class ExprIndex<Item extends { readonly expr: Expr }> {
  readonly #byHash = new Map<number, Item[]>();

  constructor(items: readonly Item[] = []) {
    for (const item of items) this.add(item);
  }

  get isEmpty(): boolean {
    return this.#byHash.size === 0;
  }

  add(item: Item): void {
    const hash = hashOf(item.expr);
    const alike = this.#byHash.get(hash);
    if (alike) alike.push(item);
    else this.#byHash.set(hash, [item]);
  }

  /** The first item whose expression is written the same, and that passes the test if there is one. */
  find(expr: Expr, test?: (item: Item) => boolean): Item | undefined {
    if (this.isEmpty) return undefined;
    return this.#byHash.get(hashOf(expr))?.find((item) => sameExpr(item.expr, expr) && (!test || test(item)));
  }
}
