/** A JSON object on each line. */
import { isInteger, isSafeNumber, parse } from "lossless-json";
import { RowlessError } from "../../common/errors.ts";
import { STRING } from "../../plan/types.ts";
import type { NamedType } from "../arrow/to.ts";
import { isRecord } from "./nesting.ts";
import { Shape } from "./shapes.ts";
import { badLine, type TextParser, textFormat } from "./text-file.ts";

type Row = Record<string, unknown>;

/** A number that a double would round is a bigint, or else stays as its text. */
const exactNumber = (text: string): unknown =>
  isSafeNumber(text) ? Number(text) : isInteger(text) ? BigInt(text) : text;

function objectOn(text: string, line: number): Row {
  let value: unknown;
  try {
    value = /[\d.]{16}|\de\+?\d{3}/i.test(text) ? parse(text, null, exactNumber) : JSON.parse(text);
  } catch {
    throw badLine(line, "is not JSON", "each line must hold one whole object");
  }
  if (!isRecord(value))
    throw badLine(line, "is not a JSON object", "each line must hold one object, with no array around them");
  return value;
}

function newParser(): TextParser<Row> {
  const shape = new Shape();
  let columns: readonly NamedType[] = [];
  return {
    parse(text, firstLine) {
      const records: Row[] = [];
      const lines: number[] = [];
      for (const [i, line] of text.split("\n").entries()) {
        if (line.trim() === "") continue;
        records.push(objectOn(line, firstLine + i));
        lines.push(firstLine + i);
      }
      return { records, lineOf: (position) => lines[position], length: text.length };
    },
    observe(records) {
      for (const record of records) shape.add(record);
    },
    columns() {
      const type = shape.type(() => STRING);
      if (type.kind !== "struct")
        throw new RowlessError("bad-table", "no line has an object with a key, so there are no columns");
      columns = type.fields;
      return columns;
    },
    getter(index) {
      const { name } = columns[index];
      return (record) => (Object.hasOwn(record, name) ? record[name] : null);
    },
  };
}

export const jsonLines = textFormat(newParser);
