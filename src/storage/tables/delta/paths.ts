/** Where a Delta table keeps things. */

import { sep } from "node:path";
import { RowlessError } from "../../../common/errors.ts";
import { decodedPath, isObjectPath, join, resolve } from "../../../common/paths.ts";
import { clip, printable } from "../../../common/source.ts";

export const logFolder = (table: string): string => join(table, "_delta_log");

const numbered = (table: string, version: number, suffix: string): string =>
  join(logFolder(table), `${String(version).padStart(20, "0")}.${suffix}`);

export const commitPath = (table: string, version: number): string => numbered(table, version, "json");

export const checkpointPath = (table: string, version: number): string =>
  numbered(table, version, "checkpoint.parquet");

/** The path that `uri` names, or undefined for a file in another kind of store than the table's own. */
export function pathIfLocal(table: string, uri: string): string | undefined {
  if (isObjectPath(table)) {
    const path = decodedPath(uri.replace(/^s3[an]:/, "s3:"));
    return isObjectPath(path) || !/^(?:[a-z][\w+.-]+:)?\//i.test(uri) ? resolve(table, path) : undefined;
  }
  const path = uri.replace(/^file:(\/\/(localhost)?)?(?=\/)/i, "");
  return /^[a-z][\w+.-]+:\//i.test(path) ? undefined : resolve(table, decodedPath(path));
}

export function localPath(table: string, uri: string): string {
  const path = pathIfLocal(table, uri);
  if (path !== undefined) return path;
  const message = `${table} has a file that is not ${isObjectPath(table) ? "on S3" : "on the local file system"}: ${clip(uri, 200)}`;
  throw new RowlessError("unsupported", printable(message));
}

/** Whether a path is absolute, or has an empty, `.` or `..` segment. */
export const needsNormalizing = (path: string): boolean => /^\/|:\/|\/\/|(?:^|\/)\.\.?\//.test(path);

/**
 * Gives each file one name, however the log spells its path. A file inside the table is named relative to it.
 * `resolved` is the table's path without links.
 */
export function canonicalNames(table: string, resolved: string): (uri: string) => string {
  const roots = [resolve(table) + sep, resolved + sep];
  return (uri) => {
    const decoded = decodedPath(uri);
    const path = needsNormalizing(decoded) ? pathIfLocal(table, uri) : undefined;
    if (path === undefined) return decoded;
    const root = roots.find((each) => path.startsWith(each)) ?? "";
    return path.slice(root.length).replaceAll(sep, "/");
  };
}

/** `encodeURIComponent` leaves a few marks that some file systems refuse. */
export const escaped = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** The inverse of `decodedPath`, for a relative path with forward slashes. */
export const uriOf = (path: string): string => escaped(path).replaceAll("%2F", "/").replaceAll("%3D", "=");
