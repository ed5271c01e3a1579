import { RowlessError } from "../common/errors.ts";
import { counted, printable } from "../common/source.ts";
import type { Unread } from "../report/compiled.ts";
import { changesBetween, isCutShort, type PlanChange } from "../report/fallbacks/diff.ts";
import { diffMarkdown, diffText } from "../report/fallbacks/diff-text.ts";
import type { PlanFile } from "../report/fallbacks/pairing.ts";
import { EXIT } from "./exit.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { screenFor, writeJson } from "./terminal.ts";

interface DiffFlags extends InputFlags {
  readonly format: "text" | "json" | "markdown";
  readonly allowRemoved?: boolean;
}

interface Side {
  readonly files: readonly PlanFile[];
  /** Whether the path is one file or one log, and not a folder of those. */
  readonly isSingle: boolean;
  /** Each is named by its path inside the folder. */
  readonly unread: readonly Unread[];
}

async function sideAt(path: string, flags: DiffFlags): Promise<Side> {
  const files: PlanFile[] = [];
  const unread = await compileEach([path], flags, ({ plans }, name) => {
    files.push({ name: name === "." ? path : name, plans });
  });
  if (files.every(({ plans }) => plans.length === 0))
    throw new RowlessError("usage", `${printable(path)} holds no plan`);
  const folder = path.replace(/\/+$/, "");
  return {
    files,
    isSingle: files.length === 1 && files[0].name === path,
    unread: unread.map(({ file, message }) => ({ file: file.slice(folder.length + 1), message })),
  };
}

/** The gate passes only if it compared something, and no plan got worse, went missing or could not be judged. */
function applyGate(changes: readonly PlanChange[], { allowRemoved }: DiffFlags): void {
  if (!changes.some(({ before, after }) => before && after))
    throw new RowlessError("usage", "nothing was compared: no old plan was paired with a new one", {
      hint: "files are paired by their path in the folder, and event logs by their application's name",
    });
  const removed = allowRemoved ? 0 : changes.filter(({ verdict }) => verdict === "removed").length;
  if (removed > 0)
    process.stderr.write(`rowless: the new side lacks ${counted(removed, "plan")}; --allow-removed accepts that\n`);
  const cutShort = changes.find(isCutShort);
  if (removed > 0 || changes.some(({ verdict }) => verdict === "worse")) process.exitCode = EXIT.failed;
  else if (cutShort)
    throw new RowlessError(
      "usage",
      `${printable(cutShort.name)} cannot be judged: its adaptive plan has not finished`,
      {
        hint: "give the plan or the log of a query that ran to its end",
      },
    );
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
  const unread = [...old.unread, ...current.unread];
  const readable = ({ files }: Side): PlanFile[] =>
    files.filter(({ name }) => unread.every(({ file }) => file !== name));
  const changes = isPair
    ? changesBetween(old.files, current.files, true)
    : changesBetween(readable(old), readable(current), false);
  if (flags.format === "json") writeJson({ plans: changes.map(({ name, verdict }) => ({ name, verdict })) });
  else if (flags.format === "markdown") process.stdout.write(diffMarkdown(changes, unread));
  else process.stdout.write(diffText(changes, unread, screenFor(process.stdout)));
  if (unread.length === 0) applyGate(changes, flags);
}
