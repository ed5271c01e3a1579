/** Paths of the local file system and of an object store, whose `s3://` Node's own functions would fold into `s3:/`. */

import * as local from "node:path";
import { unescape as decodePercents } from "node:querystring";
import { isObjectPath, OBJECT_SCHEME as SCHEME } from "./path-names.ts";

export { isObjectPath };

export const join = (folder: string, ...names: string[]): string =>
  isObjectPath(folder)
    ? [folder.replace(/\/+$/, ""), ...names].filter(Boolean).join("/")
    : local.join(folder, ...names);

/** An absolute path of POSIX with no empty, `.` or `..` part. */
const RESOLVED = /^\/(?!(?:.*\/)?\.{0,2}(?:\/|$))/s;

export function resolve(first: string, second?: string): string {
  if (second === undefined && local.sep === "/" && RESOLVED.test(first)) return first;
  if (second === undefined) return isObjectPath(first) ? join(first) : local.resolve(first);
  if (isObjectPath(second)) return join(second);
  return isObjectPath(first)
    ? SCHEME + local.posix.join(first.slice(SCHEME.length), second)
    : local.resolve(first, second);
}

/** The path of an object in a store is made relative only to a folder of the same store. */
export function relative(from: string, to: string): string {
  if (!isObjectPath(to)) return local.relative(from, to);
  return isObjectPath(from) ? local.posix.relative(from.slice(SCHEME.length), to.slice(SCHEME.length)) : to;
}

/** A path, or a part of one, that is spelt as in a URI. Writers differ in what they escape, and most paths have no escape. */
export const decodedPath = (uri: string): string => (uri.includes("%") ? decodePercents(uri) : uri);
