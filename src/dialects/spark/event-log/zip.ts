/** The zip file that Spark's history server gives for an application: a log, or a rolled log's folder, for each attempt. */
import { basename, dirname } from "node:path";
import yauzl from "yauzl";
import { messageOf, RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import { printable } from "../../../common/source.ts";
import { isEventLog, isZip, partsAmong } from "./detect.ts";
import type { LogPart } from "./lines.ts";

/** The zip file is held in memory, and its entries are streamed from there. */
async function entriesOf(archive: LogPart): Promise<LogPart[]> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of archive.read()) {
    size += chunk.length;
    checkLimit("zip", size);
    chunks.push(chunk);
  }
  const zip = await yauzl.fromBufferPromise(Buffer.concat(chunks));
  const entries: LogPart[] = [];
  for await (const entry of zip.eachEntry()) {
    if (/\/$|(?:^|\/)(?:[._]|appstatus_)/.test(entry.fileName)) continue;
    entries.push({
      path: `${archive.path}/${entry.fileName}`,
      async *read() {
        yield* await zip.openReadStreamPromise(entry);
      },
    });
  }
  return entries;
}

async function holdsLog(part: LogPart): Promise<boolean> {
  for await (const chunk of part.read()) return isEventLog(chunk) && !isZip(chunk);
  return false;
}

/** The parts of each log in the zip file. */
export async function logsInZip(archive: LogPart): Promise<LogPart[][]> {
  try {
    const entries = await entriesOf(archive);
    const logs: LogPart[][] = [];
    for (const folder of new Set(entries.map(({ path }) => dirname(path)))) {
      const files = new Map(
        entries.filter(({ path }) => dirname(path) === folder).map((part) => [basename(part.path), part]),
      );
      const rolled = partsAmong([...files.keys()]).flatMap((name) => files.get(name) ?? []);
      if (rolled.length > 0) logs.push(rolled);
      for (const [name, part] of files)
        if (partsAmong([name]).length === 0 && (await holdsLog(part))) logs.push([part]);
    }
    return logs;
  } catch (cause) {
    if (cause instanceof RowlessError) throw cause;
    throw new RowlessError("bad-plan", printable(`${archive.path} cannot be unzipped: ${messageOf(cause)}`), { cause });
  }
}
