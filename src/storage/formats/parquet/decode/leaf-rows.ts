/** Copying what was selected in some pages of a leaf into buffers of its own. */
import type { Strings } from "../../../../columnar/copy.ts";
import { allRows } from "../../../../columnar/gather.ts";
import { lengthOf } from "../../../../columnar/span.ts";
import { checkedOffset } from "../../../../columnar/values.ts";
import { BATCH_ROWS } from "../../../../columnar/vector.ts";
import type { Element } from "../elements.ts";
import { ENCODING } from "../footer.ts";
import type { Leaf, PageSelection, Positions } from "./data-page.ts";
import { type CodedPage, type FixedPage, pageValues, type StringPage, widthOf } from "./encodings.ts";

export interface Dictionary {
  readonly values: FixedPage | StringPage;
  readonly count: number;
  /** The bytes of its longest entry. */
  readonly longest: number;
}

export function dictionaryOf(bytes: Uint8Array, element: Element, count: number): Dictionary {
  const values = pageValues(bytes, ENCODING.plain, element, count) as FixedPage | StringPage;
  if (values.form === "fixed") return { values, count, longest: widthOf(element) as number };
  values.find(count);
  return { values, count, longest: values.longest() };
}

/** Values without the nulls between them. Those of a fixed width lie side by side. */
export type PlainValues =
  | { readonly form: "fixed"; readonly count: number; readonly bytes: Uint8Array }
  | ({ readonly form: "strings"; readonly count: number } & Strings);

export interface CodedValues {
  readonly form: "coded";
  readonly count: number;
  readonly codes: Uint32Array;
  readonly dictionary: Dictionary;
}

export interface LeafRows {
  readonly levelCount: number;
  /** Null if all are 0. */
  readonly repetitions: Uint8Array | null;
  /** Null if all are the greatest. */
  readonly definitions: Uint8Array | null;
  readonly values: PlainValues | CodedValues;
}

const totalOf = (positions: readonly Positions[]): number =>
  positions.reduce((sum, { span }) => sum + lengthOf(span), 0);

function levelsOf(
  selections: readonly PageSelection[],
  kind: "repetitions" | "definitions",
  usual: number,
  count: number,
): Uint8Array | null {
  if (selections.every(({ page }) => page[kind] === null)) return null;
  const out = new Uint8Array(count);
  let at = 0;
  for (const { page, levels } of selections) {
    const { span, base } = levels;
    const stored = page[kind];
    if (stored === null) out.fill(usual, at, at + lengthOf(span));
    else if (span instanceof Uint32Array) for (let i = 0; i < span.length; i++) out[at + i] = stored[span[i] - base];
    else out.set(stored.subarray(span.start - base, span.end - base), at);
    at += lengthOf(span);
  }
  return out;
}

function readCodes({ codes }: CodedPage, { span, base }: Positions, { count }: Dictionary, out: Uint32Array): void {
  codes.read(span, base, out);
  for (let i = 0; i < out.length; i++) if (out[i] >= count) throw new RangeError("a code is not in its dictionary");
}

/** Some values of a page or of a dictionary. */
interface Pick<Values> extends Positions {
  readonly values: Values;
}

function fixedValues(picks: readonly Pick<FixedPage>[], width: number): PlainValues {
  const count = totalOf(picks);
  const [{ values, span, base }] = picks;
  // A view keeps its page alive, so it must be a good part of it.
  if (
    picks.length === 1 &&
    values.plain &&
    !(span instanceof Uint32Array) &&
    8 * width * count >= values.plain.length
  ) {
    const bytes = values.plain.subarray(width * (span.start - base), width * (span.end - base));
    return { form: "fixed", count, bytes };
  }
  const bytes = new Uint8Array(width * count);
  let at = 0;
  for (const { values, span, base } of picks) {
    values.read(span, base, bytes.subarray(at));
    at += width * lengthOf(span);
  }
  return { form: "fixed", count, bytes };
}

const FIRST_POSITIONS = allRows(BATCH_ROWS);

/** A range becomes the positions from 0, with another base. */
function asList({ span, base }: Positions): { readonly list: Uint32Array; readonly base: number } {
  if (span instanceof Uint32Array) return { list: span, base };
  const length = lengthOf(span);
  return {
    list: length <= BATCH_ROWS ? FIRST_POSITIONS.subarray(0, length) : allRows(length),
    base: base - span.start,
  };
}

function stringValues(picks: readonly Pick<StringPage>[]): PlainValues {
  const count = totalOf(picks);
  const offsets = new Int32Array(count + 1);
  let at = 0;
  const copies = picks.map((pick) => {
    const { list, base } = asList(pick);
    const own = offsets.subarray(at);
    at += list.length;
    if (list.length > 0) pick.values.find(list[list.length - 1] - base + 1);
    checkedOffset(pick.values.measure(list, base, own));
    return (data: Uint8Array) => pick.values.copy(list, base, own, data);
  });
  const data = new Uint8Array(offsets[count]);
  for (const copy of copies) copy(data);
  return { form: "strings", count, offsets, data };
}

function plainValues(picks: readonly Pick<FixedPage | StringPage>[], element: Element): PlainValues {
  const width = widthOf(element);
  return width === undefined
    ? stringValues(picks as Pick<StringPage>[])
    : fixedValues(picks as Pick<FixedPage>[], width);
}

/** The entries that the codes stand for. */
export const lookUp = (dictionary: Dictionary, codes: Uint32Array, element: Element): PlainValues =>
  plainValues([{ values: dictionary.values, span: codes, base: 0 }], element);

function valuesOf(selections: readonly PageSelection[], element: Element, dictionary?: Dictionary): LeafRows["values"] {
  if (dictionary && selections.every(({ values }) => values.form === "coded")) {
    const codes = new Uint32Array(totalOf(selections.map(({ positions }) => positions)));
    let at = 0;
    for (const { values, positions } of selections) {
      const end = at + lengthOf(positions.span);
      readCodes(values as CodedPage, positions, dictionary, codes.subarray(at, end));
      at = end;
    }
    return { form: "coded", count: codes.length, codes, dictionary };
  }
  const picks = selections.map(({ values, positions }): Pick<FixedPage | StringPage> => {
    if (values.form !== "coded") return { values, ...positions };
    const codes = new Uint32Array(lengthOf(positions.span));
    readCodes(values, positions, dictionary as Dictionary, codes);
    return { values: (dictionary as Dictionary).values, span: codes, base: 0 };
  });
  return plainValues(picks, element);
}

/** There is a dictionary if any page holds codes. */
export function leafRowsOf(selections: readonly PageSelection[], leaf: Leaf, dictionary?: Dictionary): LeafRows {
  const levelCount = totalOf(selections.map(({ levels }) => levels));
  return {
    levelCount,
    repetitions: levelsOf(selections, "repetitions", 0, levelCount),
    definitions: levelsOf(selections, "definitions", leaf.maxDefinition, levelCount),
    values: valuesOf(selections, leaf.element, dictionary),
  };
}
