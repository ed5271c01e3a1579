/** CSV and TSV, as programs, spreadsheets and people write them. */

import Papa from "papaparse";
import { RowlessError } from "../../common/errors.ts";
import { counted } from "../../common/source.ts";
import type { NamedType } from "../arrow/to.ts";
import { CellTypes } from "./cell-types.ts";
import { RegularRows } from "./regular-csv.ts";
import { badLine, countLines, type Extent, type Records, type TextParser, textFormat } from "./text-file.ts";

type Row = string[];

const DELIMITERS: Readonly<Record<string, string>> = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };
const SAMPLE_ROWS = 200;

const isBlank = (row: Row): boolean => row.every((cell) => cell.trim() === "");

interface Separators {
  readonly delimiter: string;
  /** Rows end in LF, with any CR before it dropped, or else all in a bare CR. */
  readonly newline: "\n" | "\r";
}

function newlineOf(start: string): Separators["newline"] {
  const unquoted = start.replace(/"[^"]*(?:"|$)/g, "");
  return unquoted.includes("\r") && !unquoted.includes("\n") ? "\r" : "\n";
}

function split(text: string, { delimiter, newline }: Separators, isLast: boolean, preview = 0): Papa.ParseResult<Row> {
  const result: Papa.ParseResult<Row> = new Papa.Parser({ delimiter, newline, preview }).parse(text, 0, !isLast);
  // A CR that ends a field in quotes belongs to it. Only where each row ends can tell that from the CR of a CRLF.
  const ends: number[] = [];
  const step = ({ meta }: Papa.ParseStepResult<Row>): void => void ends.push(meta.cursor);
  if (text.includes('\r"')) new Papa.Parser({ delimiter, newline, step }).parse(text, 0, !isLast);
  const isBare = (cell: string, i: number): boolean =>
    `${delimiter}${text.slice(ends[i - 1] ?? 0, ends[i]).replace(/\n$/, "")}`.endsWith(delimiter + cell);
  for (const [i, row] of result.data.entries()) {
    const cell = row[row.length - 1];
    if (cell.endsWith("\r") && (ends.length === 0 || isBare(cell, i))) row[row.length - 1] = cell.slice(0, -1);
  }
  return result;
}

interface Layout extends Separators {
  /** The position of the header among the file's rows. Those above it are blank, or a title. */
  readonly headerRow: number;
  readonly header: Row;
  /** The rows of the sample, other than blank ones, that are above the header or are not as wide as it is. */
  readonly misfits: number;
}

function layoutWith(text: string, separators: Separators, isLast: boolean): Layout | undefined {
  const rows = [...split(text, separators, isLast, SAMPLE_ROWS).data.entries()].filter(([, row]) => !isBlank(row));
  // A spreadsheet pads a title to the width of the table.
  const isTitle = (row: Row): boolean => isBlank(row.slice(1));
  const first = rows.find(([, row]) => !isTitle(row));
  if (!first) return undefined;
  // A title may hold the delimiter too. It is then narrower than the table, and a blank row follows it.
  const isSetOff = ([at, row]: [number, Row], i: number): boolean =>
    at >= first[0] && rows[i + 1]?.[0] > at + 1 && rows[i + 1][1].length > row.length;
  const [headerRow, header] = rows[rows.slice(0, 5).findLastIndex(isSetOff) + 1 || rows.indexOf(first)];
  const misfits = rows.filter(([at, row]) => at < headerRow || row.length !== header.length).length;
  return 2 * misfits > rows.length && headerRow > rows[0][0] && rows.length > 4
    ? undefined
    : { ...separators, headerRow, header, misfits };
}

function layoutOf(text: string, path: string, isLast: boolean): Layout {
  const stated = /^"?sep=(.)"?\r?\n/.exec(text)?.[1] ?? (/\.tsv(?:\.gz)?$/i.test(path) ? "\t" : undefined);
  const newline = newlineOf(text);
  const [best, second] = (stated ? [stated] : Object.keys(DELIMITERS))
    .flatMap((delimiter) => layoutWith(text, { delimiter, newline }, isLast) ?? [])
    .sort((a, b) => a.misfits - b.misfits || b.header.length - a.header.length);
  if (second?.misfits === best?.misfits && second?.header.length === best?.header.length && second) {
    const message = `its fields may be separated by ${DELIMITERS[best.delimiter]} or by ${DELIMITERS[second.delimiter]}`;
    throw new RowlessError("bad-table", message, {
      hint: "put the fields in quotes, or start the file with a line such as sep=;",
    });
  }
  if (best) return best;
  const delimiter = stated ?? ",";
  const rows = split(text, { delimiter, newline }, isLast, SAMPLE_ROWS).data;
  const headerRow = rows.findIndex((row) => !isBlank(row) && !row[0].startsWith("sep="));
  if (headerRow === -1) throw new RowlessError("bad-table", "it has no header");
  return { delimiter, newline, headerRow, header: rows[headerRow], misfits: 0 };
}

class CsvParser implements TextParser<Row> {
  readonly #path: string;
  #layout: Layout | undefined;
  #types: CellTypes[] = [];
  #isUsed: boolean[] = [];

  constructor(path: string) {
    this.#path = path;
  }

  #layoutFrom(text: string, isLast: boolean): Layout {
    const layout = layoutOf(text, this.#path, isLast);
    if (layout.header.every((cell) => /^-?[\d.]+$/.test(cell)))
      throw new RowlessError("bad-table", "its first row holds only numbers, so it seems to have no header", {
        hint: "add a row of names",
      });
    this.#types = layout.header.map(() => new CellTypes());
    this.#isUsed = layout.header.map((name) => name.trim() !== "");
    // Each name is a slice of the text, and would keep all of it alive.
    return structuredClone(layout);
  }

  parse(text: string, firstLine: number, isLast: boolean): Records<Row> {
    if (text === "" && !isLast) return { records: [], lineOf: () => firstLine, length: 0 };
    this.#layout ??= this.#layoutFrom(text, isLast);
    const { delimiter, headerRow, header } = this.#layout;
    const { data, errors, meta } = split(text, this.#layout, isLast);
    const lineAt = (position: number): number =>
      data.slice(0, position).reduce((line, row) => line + 1 + countLines(row.join("")), firstLine);
    const error = errors.find(({ row = 0 }) => row < data.length);
    if (error) throw badLine(lineAt(error.row ?? 0), "has a quote that is not closed, or not doubled");
    const records: Row[] = [];
    for (let i = firstLine === 1 ? headerRow + 1 : 0; i < data.length; i++) {
      const row = data[i];
      if (row[0].trim() === "" && isBlank(row)) continue;
      if (
        row.length !== header.length &&
        (row.length < this.#isUsed.lastIndexOf(true) + 1 || !isBlank(row.slice(header.length)))
      ) {
        const hint = `its fields were taken to be separated by ${DELIMITERS[delimiter] ?? delimiter}`;
        throw badLine(lineAt(i), `has ${counted(row.length, "field")}, but the header has ${header.length}`, hint);
      }
      records.push(row);
    }
    return {
      records,
      lineOf: (position) => lineAt(data.indexOf(records[position])),
      length: isLast ? text.length : meta.cursor,
    };
  }

  observe(records: readonly Row[]): void {
    for (const [i, types] of this.#types.entries()) {
      for (const record of records) types.add(record[i] ?? "");
      this.#isUsed[i] ||= records.some((record) => record[i]);
    }
  }

  observeRegular(bytes: Buffer): Extent | undefined {
    const rows = this.regular(bytes);
    if (!rows?.areRecords) return undefined;
    for (const [i, types] of this.#types.entries()) this.#isUsed[i] = rows.observe(i, types) || this.#isUsed[i];
    return rows;
  }

  regular(bytes: Buffer): RegularRows | undefined {
    if (this.#layout?.newline !== "\n") return undefined;
    return RegularRows.of(bytes, this.#layout.delimiter, this.#layout.header.length);
  }

  /** A spreadsheet can leave empty columns after the last. Any other column with no name is called as in Spark. */
  columns(): NamedType[] {
    const names = this.#layout?.header.slice(0, this.#isUsed.lastIndexOf(true) + 1) ?? [];
    return names.map((name, i) => ({ name: name.trim() || `_c${i}`, type: this.#types[i].type }));
  }

  getter(index: number): (record: Row) => unknown {
    return (record) => record[index] || null;
  }
}

export const csv = textFormat((path) => new CsvParser(path));
