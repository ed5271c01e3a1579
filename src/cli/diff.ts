import { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import type { CompiledPlan } from "../report/compiled.ts";
import { changesBetween, type NamedPlans } from "../report/fallbacks/diff.ts";
import { diffMarkdown, diffText } from "../report/fallbacks/diff-text.ts";
import { EXIT } from "./exit.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { screenFor, writeJson } from "./terminal.ts";

interface DiffFlags extends InputFlags {
  readonly format: "text" | "json" | "markdown";
}

interface Side {
  readonly files: NamedPlans;
  /** Whether the path is one file or one log, and not a folder of those. */
  readonly isSingle: boolean;
  /** By their names inside the folder. */
  readonly unread: readonly string[];
}

async function sideAt(path: string, flags: DiffFlags): Promise<Side> {
  const files: [string, readonly CompiledPlan[]][] = [];
  const unread = await compileEach([path], flags, ({ plans }, name) => {
    files.push([name === "." ? path : name, plans]);
  });
  if (files.every(([, plans]) => plans.length === 0))
    throw new RowlessError("usage", `${printable(path)} holds no plan`);
  const folder = path.replace(/\/+$/, "");
  return { files, isSingle: files[0][0] === path, unread: unread.map(({ file }) => file.slice(folder.length + 1)) };
}

export async function diff(oldPath: string, newPath: string, flags: DiffFlags): Promise<void> {
  const old = await sideAt(oldPath, flags);
  const current = await sideAt(newPath, flags);
  const isPair = (old.isSingle || current.isSingle) && old.files.length === 1 && current.files.length === 1;
  if (!isPair && old.isSingle !== current.isSingle)
    throw new RowlessError("usage", "a file cannot be compared with a folder", {
      hint: "give two files or logs, or two folders",
    });
  // A file that one side could not read is neither added nor removed.
  const unread = new Set([...old.unread, ...current.unread]);
  const readable = ({ files }: Side): NamedPlans => files.filter(([name]) => !unread.has(name));
  const changes = changesBetween(readable(old), readable(current), isPair);
  if (unread.size === 0 && changes.some(({ verdict }) => verdict === "worse")) process.exitCode = EXIT.failed;
  if (flags.format === "json") writeJson({ plans: changes.map(({ name, verdict }) => ({ name, verdict })) });
  else
    process.stdout.write(
      flags.format === "markdown" ? diffMarkdown(changes) : diffText(changes, screenFor(process.stdout)),
    );
}
