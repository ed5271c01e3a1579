/** Expressions in Spark SQL, with the meaning that they have in rowless. */

import { engineOption } from "../../../common/option-names.ts";
import type { Call, Expr, InList, Parameter } from "../../../expr/expr.ts";
import { printType } from "../../../expr/print-type.ts";
import type { Value } from "../../../expr/types.ts";
import { containsType, type DataType, isFloating, STRING, type StructType } from "../../../expr/types.ts";
import { elementOf } from "../../../functions/coercion.ts";
import { dimensionOf } from "../../../functions/families/collections.ts";
import { intervalUnitOf } from "../../../functions/families/dates.ts";
import { partnersOf } from "../../../functions/field-order.ts";
import { isListTest, withListInlined } from "../../../functions/list-membership.ts";
import { isDistance } from "../../../functions/scalar.ts";
import { canFail } from "../../../plan/analysis/properties.ts";
import { metricOf } from "../../../plan/indexes.ts";
import { printInterval } from "../../../plan/print/interval.ts";
import { needsDoubles } from "../../../search/vector/doubles.ts";
import { balanced } from "../../sql/chain.ts";
import type { ExprWriter, Names } from "../../sql/dialect.ts";
import { castTo, literalOf, quoted, raise, typeText, unsendable } from "./text.ts";

const INFIX = new Set(["+", "-", "*", "/", "%", "div", "<=>"]);

const isLimited = ({ kind }: DataType): boolean => kind === "vector" || kind === "ubigint";

const LAST_UBIGINT = 2n ** 64n - 1n;

export class SparkExprWriter implements ExprWriter {
  readonly #names: Names;
  #variables = 0;

  constructor(names: Names) {
    this.#names = names;
  }

  /** The text can stand as an operand of anything. */
  write(expr: Expr): string {
    switch (expr.kind) {
      case "Column":
        return this.#names.column(expr);
      case "Literal":
        return literalOf(expr.value, expr.type);
      case "Parameter":
        return this.#names.parameter(expr);
      case "Cast":
        return this.#cast(this.write(expr.operand), expr.operand.type, expr.type, false);
      case "Compare":
        return `(${this.write(expr.left)} ${expr.op} ${this.write(expr.right)})`;
      case "And":
      case "Or":
        return balanced(this.#all(expr.terms), expr.kind.toUpperCase());
      case "Not":
        return `(NOT ${this.write(expr.operand)})`;
      case "IsNull":
        return `(${this.write(expr.operand)} IS NULL)`;
      case "InList":
        return this.#inList(expr);
      case "InMask":
      case "InSubquery":
        return this.#names.membership(expr);
      case "Case": {
        const branches = expr.branches.map(
          ({ when, result }) => ` WHEN ${this.write(when)} THEN ${this.write(result)}`,
        );
        return `CASE${expr.operand ? ` ${this.write(expr.operand)}` : ""}${branches.join("")} ELSE ${this.write(expr.otherwise)} END`;
      }
      case "Coalesce":
        return `coalesce(${this.#all(expr.args).join(", ")})`;
      case "GetField":
        return `${this.write(expr.operand)}.${quoted((expr.operand.type as StructType).fields[expr.index].name)}`;
      case "Call": {
        // Spark's rules for these types differ in places, so the result is given the type that rowless found.
        const text = this.#call(expr);
        return expr.type.kind === "decimal" || expr.type.kind === "timestamp" ? castTo(expr.type, text) : text;
      }
      case "UserCall":
        throw unsendable(`the JavaScript function ${expr.name}`, `run without ${engineOption()}`);
    }
  }

  pinned(expr: Expr): string {
    return canFail(expr) ? pin(this.write(expr)) : this.write(expr);
  }

  #all(exprs: readonly Expr[]): string[] {
    return exprs.map((expr) => this.write(expr));
  }

  variable(): string {
    return `_${++this.#variables}`;
  }

  /** Gives `body` a name for a value, so that its text is not repeated at each level of a nest. */
  #named(text: string, body: (name: string) => string): string {
    if (/^\w+$/.test(text)) return body(text);
    const name = this.variable();
    return `transform(array(${text}), ${name} -> ${body(name)})[0]`;
  }

  /** Spark has no vector and no unsigned integer, so their limits are checked here. */
  #cast(text: string, from: DataType, to: DataType, lenient: boolean): string {
    const convert = (value: string): string => `${lenient ? "TRY_" : ""}CAST(${value} AS ${typeText(to)})`;
    const failure = (code: "bad-cast" | "overflow"): string =>
      lenient ? "NULL" : raise(code, `a value does not fit in ${printType(to)}`);
    if (from.kind === "null") return castTo(to, text);
    if (to.kind === "vector" && from.kind !== "vector") {
      const item = this.variable();
      return this.#named(text, (list) => {
        const misfits = `size(${list}) <> ${to.dimension} OR exists(${list}, ${item} -> ${item} IS NULL)`;
        return `if(${misfits}, ${failure("bad-cast")}, ${convert(list)})`;
      });
    }
    if (to.kind === "ubigint") {
      const hasFraction = isFloating(from) || from.kind === "decimal";
      const integral = (value: string): string =>
        from.kind === "string"
          ? `if(${value} RLIKE '[.eE]', ${failure("bad-cast")}, ${value})`
          : hasFraction
            ? `${value} - ${value} % 1`
            : value;
      const misfit = failure(from.kind === "string" ? "bad-cast" : "overflow");
      return this.#named(text, (value) =>
        this.#named(
          convert(integral(value)),
          (whole) => `if(${whole} NOT BETWEEN 0 AND ${LAST_UBIGINT}, ${misfit}, ${whole})`,
        ),
      );
    }
    const source = elementOf(from);
    const target = elementOf(to);
    if (source && target && containsType(target, isLimited) && !lenient) {
      const item = this.variable();
      return `transform(${text}, ${item} -> ${this.#cast(item, source, target, false)})`;
    }
    if (from.kind === "struct" && to.kind === "struct" && containsType(to, isLimited) && !lenient) {
      const field = (struct: string, i: number): string =>
        this.#cast(`${struct}.${quoted(from.fields[i].name)}`, from.fields[i].type, to.fields[i].type, false);
      return this.#named(
        text,
        (struct) =>
          `if(${struct} IS NULL, NULL, ${convert(`struct(${to.fields.map((_, i) => field(struct, i)).join(", ")})`)})`,
      );
    }
    return convert(text);
  }

  /** `to` has the fields of `from`, at any depth, in another order. Spark's own cast pairs fields by position. */
  #reordered(text: string, from: DataType, to: DataType): string {
    if (from.kind === "array" && to.kind === "array") {
      const item = this.variable();
      return `transform(${text}, ${item} -> ${this.#reordered(item, from.element, to.element)})`;
    }
    if (from.kind !== "struct" || to.kind !== "struct") return text;
    const partners = partnersOf(from, to) as number[];
    return this.#named(text, (struct) => {
      const fields = to.fields.map(({ name, type }, i) => {
        const source = from.fields[partners[i]];
        return `${literalOf(name, STRING)}, ${this.#reordered(`${struct}.${quoted(source.name)}`, source.type, type)}`;
      });
      return `if(${struct} IS NULL, NULL, named_struct(${fields.join(", ")}))`;
    });
  }

  #inList({ operand, values, hasNull }: InList): string {
    const { type } = operand;
    // A long list becomes a hash set, in which -0 is not 0. Adding 0 makes it so.
    const [tested, listed] = isFloating(type)
      ? [`(${this.write(operand)} + ${literalOf(0, type)})`, values.map((value) => (value as number) + 0)]
      : [this.write(operand), values];
    const items = (hasNull ? [...listed, null] : listed).map((value) => literalOf(value, type));
    return items.length === 0 ? `if(${tested} IS NULL, NULL, FALSE)` : `(${tested} IN (${items.join(", ")}))`;
  }

  #call(call: Call): string {
    const { name, type } = call;
    const list = isListTest(call) ? this.#names.parameterValue(call.args[1] as Parameter) : undefined;
    if (list) return this.write(withListInlined(call, list as Value[]));
    const args = this.#all(call.args);
    const unit = intervalUnitOf(call);
    if (unit) return `(${args[0]} + ${args[1]} * ${printInterval(1n, unit)})`;
    if (INFIX.has(name)) return `(${args[0]} ${name} ${args[1]})`;
    if (isDistance(call)) return this.#named(args[0], (a) => this.#named(args[1], (b) => this.#distance(call, a, b)));
    switch (name) {
      case "like":
      case "ilike":
        return `(${args[0]} ${name.toUpperCase()} ${args[1]}${args[2] ? ` ESCAPE ${args[2]}` : ""})`;
      case "between":
        return `(${args[0]} BETWEEN ${args[1]} AND ${args[2]})`;
      case "in":
        return `(${args[0]} IN (${args.slice(1).join(", ")}))`;
      case "in list":
        return `if(size(${args[1]}) = 0, FALSE, array_contains(${args[1]}, ${args[0]}))`;
      case "[]":
        return `${args[0]}[${args[1]}]`;
      case "reorder_fields":
        return this.#reordered(args[0], call.args[0].type, type);
      case "try_cast":
        return this.#cast(args[0], call.args[0].type, type, true);
      default:
        return `${name}(${args.join(", ")})`;
    }
  }

  /** In doubles. The elements are first rounded to float wherever the local kernels round them. NaN is NULL. */
  #distance(call: Call, a: string, b: string): string {
    const x = this.variable();
    const y = this.variable();
    const wide = (item: string): string => (needsDoubles(call) ? `double(${item})` : `double(float(${item}))`);
    const sum = (left: string, right: string, term: string): string =>
      `aggregate(zip_with(${left}, ${right}, (${x}, ${y}) -> ${term}), 0D, (${x}, ${y}) -> ${x} + ${y})`;
    const dot = (left: string, right: string): string => sum(left, right, `${wide(x)} * ${wide(y)}`);
    // One root makes a vector's distance to itself exactly 0. Two are needed where the product leaves a double's range.
    const square = `${dot(a, a)} * ${dot(b, b)}`;
    const norms = needsDoubles(call)
      ? `if(${square} BETWEEN 1E-300D AND 1E300D, sqrt(${square}), sqrt(${dot(a, a)}) * sqrt(${dot(b, b)}))`
      : `sqrt(${square})`;
    const formula = {
      l2: `sqrt(${sum(a, b, `pow(${wide(x)} - ${wide(y)}, 2)`)})`,
      dot: `1D - ${dot(a, b)}`,
      cosine: this.#named(
        `nanvl(try_divide(${dot(a, b)}, ${norms}), NULL)`,
        (cosine) => `1D - CASE WHEN ${cosine} > 1 THEN 1D WHEN ${cosine} < -1 THEN -1D ELSE ${cosine} END`,
      ),
    }[metricOf(call)];
    // A stored list may be declared a vector, and Spark does not check its length as it reads.
    const isStored = call.args.some((arg) => arg.kind === "Column" && dimensionOf(arg) !== undefined);
    const mismatch = raise(
      isStored ? "bad-table" : "bad-argument",
      "a distance is between vectors of dimensions ",
      `size(${a})`,
      "' and '",
      `size(${b})`,
    );
    return `if(size(${a}) <> size(${b}), ${mismatch}, nanvl(${formula}, NULL))`;
  }
}

/** Spark neither moves nor folds what is not deterministic. */
export const pin = (text: string): string => `if(spark_partition_id() >= 0, ${text}, NULL)`;

/**
 * Outside a filter, Spark's own IN over a subquery gives FALSE where SQL says NULL. On both sides of a left join it is
 * refused, so there an array is searched, which is slow.
 */
export function inSubquery(operand: string, relation: string, spansJoin: boolean): string {
  const isAmong = spansJoin
    ? `array_contains((SELECT collect_set(value) FROM ${relation}), ${operand})`
    : `${operand} IN (SELECT value FROM ${relation})`;
  const isSure = `${operand} IS NOT NULL AND (SELECT count(*) - count(value) FROM ${relation}) = 0`;
  return `CASE WHEN ${isAmong} THEN TRUE WHEN (SELECT count(*) FROM ${relation}) = 0 OR ${isSure} THEN FALSE END`;
}
