/** Mask tests in SQL. Each address set is joined as a broadcast table of 64-bit words, never written as an IN list. */

import type { Mask } from "../../expr/masks.ts";
import { balanced } from "./balanced.ts";
import type { SqlDialect } from "./dialect.ts";
import type { AddressBitmap, Sources } from "./sources.ts";

const LAST_BIGINT = 2n ** 63n - 1n;

/** The joins that one `SELECT` needs for its tests. */
export class MaskJoins {
  readonly #sql: SqlDialect;
  readonly #sources: Sources;
  readonly #alias: () => string;
  readonly #joins = new Map<string, { readonly alias: string; readonly text: string }>();

  constructor(dialect: SqlDialect, sources: Sources, alias: () => string) {
    this.#sql = dialect;
    this.#sources = sources;
    this.#alias = alias;
  }

  /** The text that follows `SELECT`. */
  get hint(): string {
    return this.#joins.size === 0
      ? ""
      : this.#sql.broadcastHint(Array.from(this.#joins.values(), ({ alias }) => alias));
  }

  /** The text that follows the `FROM` clause. */
  get clauses(): string {
    return Array.from(this.#joins.values(), ({ text }) => text).join("");
  }

  /** `address` is a BIGINT that is not null. */
  has({ relation, inverted }: AddressBitmap, address: string): string {
    const { shiftRight } = this.#sql;
    const isInverted = inverted.length === 0 ? "FALSE" : `(${shiftRight(address, "32")} IN (${inverted.join(", ")}))`;
    if (relation === null) return isInverted;
    const key = `${relation} ${address}`;
    const alias = this.#joins.get(key)?.alias ?? this.#alias();
    this.#joins.set(key, {
      alias,
      text: ` LEFT JOIN ${relation} AS ${alias} ON ${alias}.block = ${shiftRight(address, "6")}`,
    });
    const isListed = `(coalesce(${shiftRight(`${alias}.bits`, `CAST(${address} & 63 AS INT)`)} & 1, 0) = 1)`;
    return inverted.length === 0 ? isListed : `(${isListed} <> ${isInverted})`;
  }

  /** As `selects`, for a value of any integer type, which may be null or past the last address. */
  async selectsValue(mask: Mask, value: string): Promise<string> {
    // A value past 2^63 is the address of no row, and neither is -1.
    const address = `coalesce(try_cast(${value} AS BIGINT), -1)`;
    return `if(${value} IS NULL, NULL, ${await this.selects(mask, address)})`;
  }

  async selects(mask: Mask, address: string): Promise<string> {
    switch (mask.kind) {
      case "MaskSet": {
        const bits = await this.#sources.bits(mask);
        return bits.selects ? this.has(bits, address) : `(NOT ${this.has(bits, address)})`;
      }
      case "MaskRange":
        if (mask.first > LAST_BIGINT) return "FALSE";
        return `(${address} BETWEEN ${mask.first} AND ${mask.last < LAST_BIGINT ? mask.last : LAST_BIGINT})`;
      case "MaskNot":
        return `(NOT ${await this.selects(mask.operand, address)})`;
      default: {
        const terms: string[] = [];
        for (const term of mask.terms) terms.push(await this.selects(term, address));
        return balanced(terms, mask.kind === "MaskAnd" ? "AND" : "OR");
      }
    }
  }
}
