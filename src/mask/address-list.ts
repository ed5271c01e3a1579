/** Decimal row addresses as people list them. What could be read in two ways is refused, never guessed. */
import { RowlessError } from "../errors.ts";
import { LAST_ADDRESS } from "../plan/masks.ts";
import { clip, printable, type Source } from "../source.ts";
import { AddressBuffer } from "./addresses.ts";

const LINE = /[^\r\n]+/g;
const CELL = /"[^"]*"|'[^']*'|[^\s,;]+/g;
const SEPARATOR = /[,;]/g;
const ADDRESS = /^\d{1,19}$/;
/** `4,294,967,296` or `4 294 967 296`, unless it is part of a longer run such as `1,2,300`. */
const THOUSANDS =
  /(?<!\d,?)[1-9]\d{0,2}(?:,\d{3}){1,6}(?!,?\d)|(?<!\d\p{Zs}?)[1-9]\d{0,2}(?:\p{Zs}\d{3}){1,6}(?!\p{Zs}?\d)/u;
/** Such as `#N/A` or `#REF!`. Any other line that starts with `#` is a comment. */
const SPREADSHEET_ERROR = /^\s*#(?:N\/A|[\p{Lu}/0]{3,20}[!?])[\s,;]*$/u;
const LONGEST_HEADER = 1000;

const ONE_A_LINE = "list one address a line, with no other column";

const fault = (message: string, at: number, hint?: string): RowlessError =>
  new RowlessError("bad-mask", message, { at, hint });

function addressIn(cell: string, at: number): bigint {
  if (ADDRESS.test(cell)) return BigInt(cell);
  const digits = cell.length <= 40 && /^\d+$/.test(cell);
  if (digits && BigInt(cell) <= LAST_ADDRESS) return BigInt(cell);
  const shown = printable(clip(cell, 40));
  if (/^\d+$/.test(shown.replace(/…$/, ""))) throw fault(`${shown} is too large for a 64-bit row address`, at);
  if (/^[\d.,]+e[+-]?\d+$/i.test(shown))
    throw fault(
      `${shown} is in scientific notation, which drops digits of an address`,
      at,
      "a spreadsheet does this to long numbers; export the column again as text",
    );
  if (/^-\d/.test(shown)) throw fault(`${shown} is negative, and a row address is unsigned`, at);
  if (/^\d{1,3}(?:[.'’_]\d{3})+$/.test(shown))
    throw fault(`${shown} has a thousands separator or a fraction`, at, "write an address in digits only");
  if (/^\d*[.,]\d+$/.test(shown)) throw fault(`${shown} is not written as a whole number`, at);
  throw fault(`expected a decimal row address, found ${shown}`, at);
}

/** Words alone. `rows: 1 2 3` is not a header, or its addresses would be lost. */
const isHeader = (line: string): boolean =>
  line.length <= LONGEST_HEADER && /^[\s,;"']*[\p{L}_]/u.test(line) && !/[\s,;:="']\d/.test(line);

/** How a line is laid out, to tell a table from a list that wraps. */
interface Shape {
  readonly at: number;
  readonly cells: number;
  /** Empty cells count too. */
  readonly columns: number;
  /** Whether it ends in a separator. */
  readonly open: boolean;
}

function readLine(line: string, at: number, buffer: AddressBuffer): Shape {
  if (ADDRESS.test(line)) {
    buffer.push(BigInt(line));
    return { at, cells: 1, columns: 1, open: false };
  }
  const grouped = THOUSANDS.exec(line);
  if (grouped)
    throw fault(
      `${grouped[0]} may be one address with thousands separators, or several addresses`,
      at + grouped.index,
      'write an address in digits only, and separate addresses with ", " or line breaks',
    );
  let cells = 0;
  for (const { 0: written, index } of line.matchAll(CELL)) {
    const quoted = written.length > 1 && /^["']/.test(written) && written.endsWith(written[0]);
    const cell = quoted ? written.slice(1, -1).trim() : written;
    if (cell === "") continue;
    buffer.push(addressIn(cell, at + index));
    cells++;
  }
  let columns = 1;
  for (const _ of line.matchAll(SEPARATOR)) columns++;
  return { at, cells, columns: Math.max(cells, columns), open: /[,;]/.test(line.trimEnd().slice(-1)) };
}

function readList(text: string): BigUint64Array {
  const buffer = new AddressBuffer();
  let header: { readonly text: string; readonly at: number } | undefined;
  let first: Shape | undefined;
  let widest: Shape | undefined;
  let lines = 0;
  let rectangular = true;
  let wrapped = true;

  for (const { 0: line, index: at } of text.matchAll(LINE)) {
    if (SPREADSHEET_ERROR.test(line))
      throw fault(`${printable(clip(line.trim(), 40))} is a spreadsheet's error, not an address`, at);
    if (/^\s*(?:#|$)/.test(line)) continue;
    if (!header && !first && isHeader(line)) {
      header = { text: line.trim(), at };
      // A leading separator is the unnamed index column that pandas writes.
      if (/[,;\t][\s"']*[^\s,;"']/.test(header.text))
        throw fault("this is a table with several columns, not a list of addresses", at, ONE_A_LINE);
      continue;
    }
    const shape = readLine(line, at, buffer);
    if (shape.cells === 0) continue;
    first ??= shape;
    if (!widest || shape.cells > widest.cells) widest = shape;
    lines++;
    rectangular &&= shape.columns === first.columns;
    wrapped &&= shape.open;
  }

  // An empty export has a header and no rows, but so would any file with one line of prose.
  if (header && !first && !/addr|(?:\b|_|row)ids?\b|\brows?\b/i.test(header.text))
    throw fault(`expected a decimal row address, found ${printable(clip(header.text, 40))}`, header.at);
  const tabular = (lines > 1 && rectangular && !wrapped) || (header !== undefined && /\s/.test(header.text));
  if (widest && widest.cells > 1 && tabular)
    throw fault(`this looks like a table with ${widest.cells} columns, not a list of addresses`, widest.at, ONE_A_LINE);
  return buffer.addresses;
}

/** In the order listed, with any repeats. */
export function parseAddressList(source: Source): BigUint64Array {
  try {
    return readList(source.text);
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source) : error;
  }
}
