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
