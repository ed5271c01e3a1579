/**
 * A mask in a plan is a formula over sets of row addresses. It is worked out fragment by fragment when a scan runs, so
 * that compiling takes the same time whatever the sets hold.
 */

export type Mask = MaskSet | MaskRange | MaskNot | MaskJunction;

/** What `CREATE MASK` declares. Sets are compared by identity, so two with equal contents are distinct. */
export interface MaskSet {
  readonly kind: "MaskSet";
  /** Null for a set that a rule made. It is given a name when it is printed. */
  readonly name: string | null;
  readonly table: string;
  readonly mode: "allow" | "block";
  readonly source:
    | { readonly kind: "file"; readonly path: string }
    | { readonly kind: "values"; readonly addresses: readonly bigint[] }
    | { readonly kind: "external" };
}

/** The addresses from `first` to `last`, both included. */
export interface MaskRange {
  readonly kind: "MaskRange";
  readonly first: bigint;
  readonly last: bigint;
}

export interface MaskNot {
  readonly kind: "MaskNot";
  readonly operand: Mask;
}

export interface MaskJunction {
  readonly kind: "MaskAnd" | "MaskOr";
  readonly terms: readonly Mask[];
}

export const LAST_ADDRESS = 2n ** 64n - 1n;

export const maskRange = (first: bigint, last: bigint): MaskRange => ({ kind: "MaskRange", first, last });

export const maskNot = (operand: Mask): Mask =>
  operand.kind === "MaskNot" ? operand.operand : { kind: "MaskNot", operand };

function junction(kind: MaskJunction["kind"], given: readonly Mask[]): Mask {
  const terms = [...new Set(given.flatMap((mask) => (mask.kind === kind ? mask.terms : mask)))];
  return terms.length === 1 ? terms[0] : { kind, terms };
}

export const maskAnd = (terms: readonly Mask[]): Mask => junction("MaskAnd", terms);

export const maskOr = (terms: readonly Mask[]): Mask => junction("MaskOr", terms);

export function setsOf(mask: Mask): readonly MaskSet[] {
  switch (mask.kind) {
    case "MaskSet":
      return [mask];
    case "MaskRange":
      return [];
    case "MaskNot":
      return setsOf(mask.operand);
    default:
      return mask.terms.flatMap(setsOf);
  }
}
