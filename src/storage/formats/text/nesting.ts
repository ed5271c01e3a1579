/** Which JavaScript values are records, and how deeply values may nest. */

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

export const MAX_DEPTH = 100;
