import { RowlessError } from "../common/errors.ts";
import { decodeText, ioError, readBytes } from "../common/files.ts";
import { checkLimit, type Limit } from "../common/limits.ts";
import type { Source } from "../common/source.ts";
import { type Compilation, compile, type Settings } from "../compiler/index.ts";
import type { Flags } from "./options/flags.ts";
import { settingsOf } from "./options/settings.ts";
import { fail, warn } from "./terminal.ts";

export interface InputFlags extends Flags {
  readonly c?: string;
}

async function readStandardInput(limit: Limit): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of process.stdin) {
      size += chunk.length;
      checkLimit(limit, size);
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof RowlessError ? error : ioError("standard input", error);
  }
  return decodeText(Buffer.concat(chunks), "standard input", limit);
}

export async function sourceOf(
  file: string | undefined,
  text: string | undefined,
  limit: Limit = "text",
): Promise<Source> {
  if (text !== undefined && file !== undefined)
    throw new RowlessError("usage", "give a file or -c, not both", { hint: "put the whole text after -c in quotes" });
  if (text !== undefined) return { text };
  if (file !== undefined && file !== "-") return { text: decodeText(await readBytes(file, limit), file, limit), file };
  if (file === undefined && process.stdin.isTTY)
    throw new RowlessError("usage", "no input", { hint: "give a file, -c TEXT, or - to paste into the terminal" });
  return { text: await readStandardInput(limit) };
}

/** The flags are read first, so that a mistake in them is reported before anything is pasted. */
export async function compileInput(
  file: string | undefined,
  flags: InputFlags,
  engine?: Settings["engine"],
): Promise<Compilation> {
  const settings = await settingsOf(flags);
  return compile(await sourceOf(file, flags.c), { ...settings, engine, onWarning: warn });
}

/** An input that cannot be read is reported, and does not stop the others. Gives the number of those. */
export async function compileEach(
  files: readonly string[],
  flags: InputFlags,
  use: (compilation: Compilation) => Promise<void> | void,
  more?: Settings,
): Promise<number> {
  const settings = { ...(await settingsOf(flags)), ...more, onWarning: warn };
  let unread = 0;
  for (const file of files.length > 0 && flags.c === undefined ? files : [files.at(0)]) {
    try {
      await use(await compile(await sourceOf(file, flags.c), settings));
    } catch (error) {
      if (!(error instanceof RowlessError) || error.code === "aborted" || files.length < 2 || flags.c !== undefined)
        throw error;
      if (!error.location && file && !error.message.includes(file)) error.message = `${file}: ${error.message}`;
      fail(error);
      unread++;
    }
  }
  return unread;
}
