/** The errors that rowless has an engine raise. */

/** What starts the message of such an error. Its code follows. */
export const RAISED = "rowless/";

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
  (name: string, stringOf: (text: string) => string): Raise =>
  (code, text, ...more) => {
    const start = stringOf(`${RAISED}${code}: ${text}`);
    return `${name}(${more.length === 0 ? start : `concat(${[start, ...more].join(", ")})`})`;
  };

export const TOO_MANY_ROWS = "a subquery that stands for one value gave more than one row";
