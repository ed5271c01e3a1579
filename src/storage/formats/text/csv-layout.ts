/** The separator and the header of a CSV file. Rows above the header are skipped only where that is beyond doubt. */

import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import type { TextOptions } from "../../../plan/text-options.ts";
import { classify } from "./cell-kinds.ts";
import { type Dialect, type Row, splitRows } from "./csv-rows.ts";
import { seemsToBeUnits } from "./units-row.ts";

export const DELIMITERS: Readonly<Record<string, string>> = {
  ",": "commas",
  ";": "semicolons",
  "\t": "tabs",
  "|": "bars",
};
const SAMPLE_ROWS = 200;
const MAX_PREAMBLE_ROWS = 50;

export interface Layout extends Dialect {
  /** The position of the first record among the file's rows. */
  readonly firstRow: number;
  /** How many characters the rows above the first record take, or that record if it is the first row. */
  readonly openingLength: number;
  /** Blank names, if the file has no header. */
  readonly header: Row;
  /** Whether a space follows each separator. */
  readonly isSpaced: boolean;
}

/** A row of the sample that is not blank. */
interface Line {
  readonly at: number;
  readonly cells: Row;
  source(): string;
}

interface LayoutCandidate {
  readonly dialect: Dialect;
  /** From the header on. */
  readonly lines: readonly Line[];
  /** How many rows are above the header, or are not as wide as it is. */
  readonly misfits: number;
  /** A later row that may be the header instead. */
  readonly rival?: Line;
  endOf(row: number): number;
}

const isName = (cell = ""): boolean => ["text", "notFinite"].includes(classify(cell).kind);
const isValue = (cell = ""): boolean => !["text", "notFinite", "missing"].includes(classify(cell).kind);
const filledWidth = ({ cells }: Line): number => cells.findLastIndex((cell) => cell.trim() !== "") + 1;
const isComment = ({ source }: Line): boolean => /^(?:#|\/\/)/.test(source());

/** Whether the first row has a name above a column that is mostly numbers or dates. */
function namesValues([first, ...rest]: readonly Line[]): boolean {
  const below = rest.slice(0, 20);
  const count = (column: number, test: typeof isName): number =>
    below.filter(({ cells }) => test(cells[column])).length;
  return first.cells.some((cell, i) => isName(cell) && count(i, isValue) > count(i, isName));
}

function looksLikeData(lines: readonly Line[], { quote }: Dialect): boolean {
  const [first, next] = lines;
  const isQuoted = (line: Line | undefined, i: number): boolean =>
    quote !== "" &&
    line !== undefined &&
    isValue(line.cells[i]) &&
    !line.cells[i].includes(",") &&
    line.source().includes(quote + line.cells[i] + quote);
  // Quotes mark a number as a name, unless a comma needs them or the numbers below have them too.
  const values = first.cells.filter((cell, i) => isValue(cell) && !(isQuoted(first, i) && !isQuoted(next, i)));
  if (values.length === 0 || namesValues(lines)) return false;
  // A pivot table has a label, and then years or pandas' column numbers.
  const isSeries = values.every(
    (cell, i) => cell === `${i}` || (/^(?:19|20)\d\d$/.test(cell) && cell > (values[i - 1] ?? "")),
  );
  return !(isSeries && values.length > 1 && !isValue(first.cells[0]));
}

function commonestWidth(lines: readonly Line[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of lines) if (cells.length > 1) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 1;
}

/** The position of the header, and a row that may be it instead. */
function findHeader(lines: readonly Line[]): { start: number; rival?: Line } {
  const followsGap = (i: number): boolean => i > 0 && lines[i].at > lines[i - 1].at + 1;
  const isProven = (i: number): boolean => !lines[i].cells.some(isValue) && namesValues(lines.slice(i));
  const table = lines.slice(Math.min(MAX_PREAMBLE_ROWS, lines.length >> 1));
  const width = commonestWidth(table);
  const filled = Math.max(0, ...table.filter(({ cells }) => cells.length === width).map(filledWidth));
  const fits = (line: Line): boolean =>
    filledWidth(line) >= filled && (line.cells.length <= width || filledWidth(line) <= width);
  const start = lines.slice(0, MAX_PREAMBLE_ROWS).findIndex((line) => fits(line) && !isComment(line));
  if (start === -1) return { start: 0 };
  const above = lines.slice(0, start);
  if (start === 0) {
    // Headings that span several columns leave blanks above the columns' own names.
    const hasSpans = lines[0].cells.slice(1, filled).some((cell) => cell.trim() === "");
    if (hasSpans && lines[1]?.cells.slice(0, filled).every(isName) && isProven(1)) return { start, rival: lines[1] };
    // Export details may be as wide as the table. A gap and a row of names then follow them.
    const next = lines.slice(0, 10).findIndex((_, i) => followsGap(i));
    if (next === -1 || !isProven(next)) return { start };
    if (width === 1) return next === 1 ? { start, rival: lines[1] } : { start };
    return next > 1 && namesValues(lines.slice(0, next)) && !lines[0].cells.some(isValue)
      ? { start }
      : { start, rival: lines[next] };
  }
  const isNarrow = (line: Line): boolean => line.cells.length !== width || filledWidth(line) === 1;
  const isSetOff = followsGap(start) && above.every(isNarrow);
  const isHeading = (line: Line): boolean =>
    line.cells.length !== width && (isComment(line) || (line.cells.length === 1 && width > 2));
  const hasRows = lines[start + 1]?.cells.length === width;
  if (isProven(start) || isSetOff || (hasRows && above.every(isHeading))) return { start };
  // A header may start with a hash, as NumPy's does, below other comments.
  if (above.every(isComment) && fits(above[start - 1]) && lines[start].cells.some(isValue)) return { start: start - 1 };
  const mayBeTitle =
    (filledWidth(lines[0]) === 1 && (hasRows || isNarrow(lines[0]))) || /^# (?!of )/.test(lines[0].source());
  const isOneColumn = lines[0].cells.length === 1 && width > 1 && !hasRows;
  return { start: 0, rival: mayBeTitle && !isOneColumn ? lines[start] : undefined };
}

function evaluateLayout(text: string, dialect: Dialect, isLast: boolean, options: TextOptions): LayoutCandidate {
  const skipped = options.skipRows ?? 0;
  const rows = splitRows(text, dialect, isLast, skipped + SAMPLE_ROWS);
  const all = rows.data
    .map((cells, at) => ({ at, cells, source: () => rows.sourceOf(at) }))
    .filter(({ at, source }) => at >= skipped && !rows.isSkipped(at) && !(at === 0 && STATED.test(source())));
  const found: ReturnType<typeof findHeader> =
    all.length === 0 || options.header === false || options.skipRows !== undefined ? { start: 0 } : findHeader(all);
  const lines = all.slice(found.start);
  const { rival } = found;
  const width = (rival ?? lines[0])?.cells.length;
  return {
    dialect,
    lines,
    rival,
    endOf: rows.endOf,
    misfits: found.start + lines.filter(({ cells }) => cells.length !== width).length,
  };
}

const STATED = /^sep=(.)[,;]*(?:\r?\n|\r?$)/;

/** Many programs write TSV with no quoting. A misplaced quote shows that, if the lines are regular without it. */
function detectQuote(text: string, dialect: Dialect, isLast: boolean): string {
  if (dialect.delimiter !== "\t" || !text.includes('"')) return '"';
  const { errors, data } = splitRows(text, dialect, isLast);
  if (!errors.some(({ row = 0 }) => row < data.length)) return '"';
  const widths = splitRows(text, { ...dialect, quote: "" }, isLast).data.map((row) => row.length);
  return new Set(widths.filter((width) => width > 1)).size === 1 ? "" : '"';
}

/** Whether a separator is in the first line, or between names below a title and as often in each line after them. */
function hasOtherSeparator(text: string): boolean {
  const lines = text.split("\n", SAMPLE_ROWS).filter((line) => line.trim() !== "");
  const start = lines.findIndex((line) => /[,;|]/.test(line));
  if (start <= 0) return start === 0;
  const delimiter = /\p{L}"?([,;|])"?\p{L}/u.exec(lines[start])?.[1];
  if (!delimiter) return false;
  const widths = lines.slice(start).map((line) => line.replace(/"[^"]*"/g, "").split(delimiter).length);
  return widths.length > 1 && widths.every((width) => width === widths[0]);
}

const QUOTED = /"(?<=(?:^|[,;|\s])")[^"]*"(?:"[^"]*")*/g;

/** The separators that the start of a text has outside quotes. Its first few fields mostly show them all. */
function separatorsOutsideQuotes(text: string): string[] {
  const head = text.slice(0, 2 ** 16);
  const possible = [...Object.keys(DELIMITERS), ...(text.includes(', "') ? [", "] : [])].filter((separator) =>
    head.includes(separator[0]),
  );
  const foundIn = (part: string): string[] => {
    const outside = part.replace(QUOTED, "");
    return possible.filter((separator) => outside.includes(separator));
  };
  QUOTED.lastIndex = 0;
  for (let fields = 0; fields < 4 && QUOTED.test(head); fields++);
  const found = foundIn(head.slice(0, QUOTED.lastIndex));
  return found.length === possible.length ? found : foundIn(head);
}

const excerpt = (source: string): string => clip(source.trim().replaceAll("\t", " "));

const doubt = (message: string, hint: string): RowlessError =>
  new RowlessError("bad-table", printable(message), { hint });

/** The position of the header, or of the row of units below it. */
function lastHeaderRow([header, next, ...below]: readonly Line[], { unitsRow, nullValue }: TextOptions): number {
  if (!next || unitsRow === false) return header.at;
  if (unitsRow) return next.at;
  const cells = next.cells.map((cell) => (cell.trim() === nullValue?.trim() ? "" : cell));
  if (
    !seemsToBeUnits(
      cells,
      below.map((line) => line.cells),
    )
  )
    return header.at;
  throw doubt(
    `line ${next.at + 1}, ${excerpt(next.source())}, seems to hold the columns' units, and no data`,
    "leave it out with OPTIONS (unitsRow 'true'), or keep it as data with OPTIONS (unitsRow 'false')",
  );
}

/** Detects a file's separator, quoting and header. Undefined if the text has no row. */
export function detectLayout(text: string, path: string, isLast: boolean, options: TextOptions): Layout | undefined {
  // A file that is called TSV may have been saved with another separator.
  const isCalledTsv = /\.tsv(?:\.gz)?$/i.test(path);
  const isTsv = isCalledTsv && (text.includes("\t") || !hasOtherSeparator(text));
  const stated = options.sep ?? STATED.exec(text)?.[1] ?? (isTsv ? "\t" : undefined);
  const unquoted = text.includes("\r") ? text.slice(0, 2 ** 20).replace(/"[^"]*(?:"|$)/g, "") : "";
  const newline = unquoted.includes("\r") && !unquoted.includes("\n") ? "\r" : "\n";
  const read = (delimiter: string): LayoutCandidate => {
    const dialect = { delimiter, newline, quote: '"' } as const;
    return evaluateLayout(
      text,
      { ...dialect, quote: options.quote ?? detectQuote(text, dialect, isLast) },
      isLast,
      options,
    );
  };
  const widthOf = ({ lines, rival }: LayoutCandidate): number => (rival ?? lines[0])?.cells.length ?? 0;
  const [best = read(stated ?? ","), second] = (stated ? [] : separatorsOutsideQuotes(text))
    .map(read)
    .filter((reading) => widthOf(reading) > 1)
    .sort(
      (a, b) =>
        a.misfits - b.misfits || widthOf(b) - widthOf(a) || b.dialect.delimiter.length - a.dialect.delimiter.length,
    );
  const { dialect, lines, rival, endOf } = best;
  if (second?.misfits === best.misfits && widthOf(second) === widthOf(best) && dialect.delimiter in DELIMITERS) {
    const message = `its fields may be separated by ${DELIMITERS[dialect.delimiter]} or by ${DELIMITERS[second.dialect.delimiter] ?? "commas"}`;
    throw doubt(message, `say which, as with OPTIONS (sep '${printable(second.dialect.delimiter)}')`);
  }
  if (isCalledTsv && !stated && widthOf(best) > 1)
    throw doubt(
      `it is called TSV but has no tab, so it may be one column or be separated by ${DELIMITERS[dialect.delimiter] ?? "commas"}`,
      `say which, with OPTIONS (sep '\\t') or OPTIONS (sep '${dialect.delimiter}')`,
    );
  if (lines.length === 0) return undefined;
  const [{ at, cells, source }] = lines;
  if (rival)
    throw doubt(
      `its header may be line ${at + 1}, ${excerpt(source())}, or line ${rival.at + 1}, ${excerpt(rival.source())}`,
      `say how many rows are above the header, with OPTIONS (skipRows '${at}') or OPTIONS (skipRows '${rival.at}'), and name the separator with sep if it has one column`,
    );
  if (options.header === undefined && looksLikeData(lines, dialect))
    throw doubt(
      `line ${at + 1}, ${excerpt(source())}, looks like data, so the file seems to have no header`,
      "say whether it has one, with OPTIONS (header 'false') or OPTIONS (header 'true')",
    );
  const isSpaced = cells.length > 1 && !source().includes('" ') && cells.slice(1).every((cell) => /^ +\S/.test(cell));
  const firstRow = options.header === false ? at : lastHeaderRow(lines, options) + 1;
  const openingLength = endOf(Math.max(0, firstRow - 1));
  return options.header === false
    ? { firstRow, openingLength, isSpaced: false, header: cells.map(() => ""), ...dialect }
    : { firstRow, openingLength, isSpaced, header: cells, ...dialect };
}
