/** The errors that generated SQL raises on an engine. */

/** The start of a raised error's message. The error's code follows it. */
export const RAISED_ERROR_PREFIX = "rowless/";

export const RAISED_CODES = [
  "constraint",
  "forbidden",
  "overflow",
  "division-by-zero",
  "bad-cast",
  "bad-argument",
  "bad-table",
  "limit",
  "too-many-rows",
] as const;

export type RaisedCode = (typeof RAISED_CODES)[number];

/** SQL that raises an error whose message is `text`, followed by the values of the SQL expressions `more`. */
export type Raise = (code: RaisedCode, text: string, ...more: string[]) => string;

/** `name` is the engine's function that raises an error. */
export const raiseWith =
  (name: string, stringSql: (text: string) => string): Raise =>
  (code, text, ...more) => {
    const start = stringSql(`${RAISED_ERROR_PREFIX}${code}: ${text}`);
    return `${name}(${more.length === 0 ? start : `concat(${[start, ...more].join(", ")})`})`;
  };

export const TOO_MANY_ROWS = "a subquery that stands for one value gave more than one row";
