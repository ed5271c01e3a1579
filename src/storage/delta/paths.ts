/** Where a Delta table keeps things. */
import { join, resolve } from "node:path";
import { unescape as decodePercents } from "node:querystring";
import { RowlessError } from "../../errors.ts";
import { clip, printable } from "../../source.ts";

export const logFolder = (table: string): string => join(table, "_delta_log");

const numbered = (table: string, version: number, suffix: string): string =>
  join(logFolder(table), `${String(version).padStart(20, "0")}.${suffix}`);

export const commitPath = (table: string, version: number): string => numbered(table, version, "json");

export const checkpointPath = (table: string, version: number): string =>
  numbered(table, version, "checkpoint.parquet");

/** The log spells a path as a URI, and writers differ in what they escape. */
export const decodedPath = (uri: string): string => (uri.includes("%") ? decodePercents(uri) : uri);

export function localPath(table: string, uri: string): string {
  const path = uri.replace(/^file:(\/\/(localhost)?)?(?=\/)/i, "");
  if (!/^[a-z][\w+.-]+:\//i.test(path)) return resolve(table, decodedPath(path));
  const message = `${table} has a file that is not on the local file system: ${clip(uri, 200)}`;
  throw new RowlessError("unsupported", printable(message));
}

/** `encodeURIComponent` leaves a few marks that some file systems refuse. */
export const escaped = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** The inverse of `decodedPath`, for a relative path with forward slashes. */
export const uriOf = (path: string): string => escaped(path).replaceAll("%2F", "/").replaceAll("%3D", "=");
