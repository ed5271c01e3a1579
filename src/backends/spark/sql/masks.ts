/** Testing addresses against masks. Each set is joined as a broadcast table of 64-bit words, and is never a list. */
import type { Mask } from "../../../plan/masks.ts";
import { balanced } from "../../sql/chain.ts";
import type { MaskJoins } from "../../sql/dialect.ts";
import type { Bits, Sources } from "../../sql/sources.ts";

const LAST_BIGINT = 2n ** 63n - 1n;

export class SparkMaskJoins implements MaskJoins {
  readonly #sources: Sources;
  readonly #alias: () => string;
  readonly #joins = new Map<string, { readonly alias: string; readonly text: string }>();

  constructor(sources: Sources, alias: () => string) {
    this.#sources = sources;
    this.#alias = alias;
  }

  get hint(): string {
    return this.#joins.size === 0
      ? ""
      : `/*+ BROADCAST(${Array.from(this.#joins.values(), ({ alias }) => alias).join(", ")}) */ `;
  }

  get clauses(): string {
    return Array.from(this.#joins.values(), ({ text }) => text).join("");
  }

  has({ relation, inverted }: Bits, address: string): string {
    const isInverted = inverted.length === 0 ? "FALSE" : `(shiftright(${address}, 32) IN (${inverted.join(", ")}))`;
    if (relation === null) return isInverted;
    const key = `${relation} ${address}`;
    const alias = this.#joins.get(key)?.alias ?? this.#alias();
    this.#joins.set(key, {
      alias,
      text: ` LEFT JOIN ${relation} AS ${alias} ON ${alias}.block = shiftright(${address}, 6)`,
    });
    const isListed = `(coalesce(getbit(${alias}.bits, int(${address} & 63)), 0) = 1)`;
    return inverted.length === 0 ? isListed : `(${isListed} <> ${isInverted})`;
  }

  async selectsValue(mask: Mask, value: string): Promise<string> {
    // A value past 2^63 is the address of no row, and neither is -1.
    const address = `coalesce(try_cast(${value} AS BIGINT), -1L)`;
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
        return `(${address} BETWEEN ${mask.first}L AND ${mask.last < LAST_BIGINT ? mask.last : LAST_BIGINT}L)`;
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
