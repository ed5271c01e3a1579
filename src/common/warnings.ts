/** Where the library's warnings go. */

import { printable } from "./source.ts";

/**
 * `topic` is the kind of warning and the table that it is about, for a message whose wording varies from call to call.
 * Without one, the message is its own topic.
 */
export type Warn = (message: string, topic?: string) => void;

/** A stored table is known by its location, because instances may use one name for different tables. */
export const topicOf = (kind: string, table: { readonly name: string; readonly location: string | null }): string =>
  `${kind}\0${table.location ?? table.name}`;

const MAX_TOPICS = 4096;

/** The topics that this process has emitted, oldest first. */
const emitted = new Set<string>();

function emitOnce(message: string, topic = message): void {
  if (emitted.has(topic)) return;
  if (emitted.size === MAX_TOPICS) emitted.delete(emitted.values().next().value as string);
  emitted.add(topic);
  process.emitWarning(printable(message), "RowlessWarning");
}

/** The caller's `onWarning` is given every message. Without one, the process is warned once for each topic. */
export const warningSink = (onWarning: ((message: string) => void) | undefined): Warn =>
  onWarning ? (message) => onWarning(message) : emitOnce;
