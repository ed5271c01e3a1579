/** Clips and wraps text to the width of the terminal. */
import type picocolors from "picocolors";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { clip, printable } from "../common/source.ts";

export type Colors = ReturnType<typeof picocolors.createColors>;

export interface Screen {
  /** Infinite for a pipe or a file. */
  readonly columns: number;
  readonly colors: Colors;
}

/** Room for a Spark scan with its filters, and not for an `IN` list of a million values. */
const MAX_TEXT_LENGTH = 500;

/** A user's text, safe to show and of a length that can be read. */
export const shown = (text: string): string => printable(clip(text, MAX_TEXT_LENGTH));

/** A list of names, or of names with their types, in square or angle brackets. */
const COLUMN_LIST = /(?<=\[)[^[\]]{80,}(?=\])|(?<=struct<)[^<>]{80,}(?=>)/g;

/** Spark ends each column with its id, whatever its name holds. */
const SPARK_COLUMNS = /^[^#]+#\d+L?(?:,[^#]+#\d+L?)*$/;

function firstColumns(list: string, at: number, text: string): string {
  const items = list.split(",");
  const lead = text.slice(Math.max(0, at - 12), at);
  const isOutput = SPARK_COLUMNS.test(list) && !/ AS |[=<>] /.test(list);
  const isNames = isOutput || /(?:struct<|projection=\[)$/.test(lead);
  const holdsExpressions = !isNames && /[=<>']|\w\([^\d]/.test(list.replace(/`[^`]*`|"[^"]*"/g, ""));
  return holdsExpressions || items.length < 5 ? list : `${items.slice(0, 3).join(",")}, … ${items.length - 3} more`;
}

/** As `shown`, for an operator's arguments. Lists of columns are shortened first, so that a filter after one is still seen. */
export const shownArguments = (text: string): string =>
  shown(text.length > MAX_TEXT_LENGTH ? text.replace(COLUMN_LIST, firstColumns) : text);

/** In terminal cells. Splitting into graphemes is slow, and most plans are ASCII. */
export const widthOf = (text: string): number => (/[^ -~]/.test(text) ? stringWidth(text) : text.length);

export const padToWidth = (text: string, width: number): string =>
  text + " ".repeat(Math.max(0, width - widthOf(text)));

/** Deeper than an input is indented, so that the rest of a long line is not taken for one. */
const HANG = 4;

/** `text` after `margin`, broken into lines of at most `columns` cells. */
export function wrapLine(margin: string, text: string, columns: number, hang = HANG): string[] {
  if (columns === Infinity || widthOf(margin + text) <= columns) return [margin + text];
  const indent = widthOf(margin) + hang;
  return wrapAnsi(text, Math.max(columns - indent, HANG), { hard: true })
    .split("\n")
    .map((part, i) => (i === 0 ? margin : " ".repeat(indent)) + part);
}
