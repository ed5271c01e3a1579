/** `rowless mask`: making, showing and combining mask files. */

import { extname } from "node:path";
import { RowlessError } from "../common/errors.ts";
import { counted, grouped } from "../common/source.ts";
import { type Compilation, compile } from "../compiler/index.ts";
import { countOf, FRAGMENT_ROWS, type Offsets } from "../mask/address-set.ts";
import { parseAddressList } from "../mask/files/address-list.ts";
import { maskFormOf } from "../mask/files/read.ts";
import { isOpenEnded } from "../mask/offsets.ts";
import type { MaskParts } from "../mask/parts.ts";
import { maskPartsOf, RowMask } from "../mask/row-mask.ts";
import { backticked } from "../plan/print/stored-check.ts";
import { shown } from "../report/screen.ts";
import { readMaskFile, writeMaskFile } from "../storage/formats/mask.ts";
import { compileInput, type InputFlags, readSource } from "./input.ts";
import { settingsFromFlags } from "./options/settings.ts";
import { checkNotAnInput } from "./output-path.ts";
import { withProgress } from "./progress.ts";
import { warn } from "./terminal.ts";

interface OutputFlags {
  readonly output: string;
}

function maskSummary({ mode, set }: MaskParts): string {
  let rows = 0;
  let whole = 0;
  for (const offsets of set.values()) {
    if (isOpenEnded(offsets)) whole++;
    else rows += countOf(offsets);
  }
  const held = counted(rows, "row") + (whole > 0 ? ` and ${counted(whole, "whole fragment")}` : "");
  return `${mode}, ${held}`;
}

async function save(mask: RowMask, path: string): Promise<void> {
  await writeMaskFile(path, mask);
  process.stderr.write(`wrote ${shown(path)}: ${maskSummary(maskPartsOf(mask))}\n`);
}

async function selectedBy(compilation: Compilation, output: string): Promise<RowMask> {
  checkNotAnInput(output, compilation);
  const { Session } = await import("../session/index.ts");
  return withProgress((attendant) => new Session().mask(compilation, attendant));
}

/** With a table, the list goes through a scan of it, which binds the mask and drops the addresses of no row. */
async function maskFromList(file: string | undefined, flags: InputFlags & OutputFlags): Promise<RowMask> {
  const settings = await settingsFromFlags(flags);
  const tables = Array.from(settings.tables ?? [], ([name]) => name);
  if (tables.length > 1 || (tables.length === 0 && (flags.allow || flags.block)))
    throw new RowlessError("usage", "a list holds the addresses of one table", { hint: "give one --table NAME=PATH" });
  const mask = RowMask.allow(parseAddressList(await readSource(file, undefined, "maskFile")));
  if (tables.length === 0) return mask;
  const text = `SELECT _rowaddr FROM ${backticked(tables[0])}`;
  const masks = [...(settings.masks ?? []), { table: tables[0], mask }];
  return selectedBy(await compile({ text }, { ...settings, masks, onWarning: warn }), flags.output);
}

export async function create(file: string | undefined, flags: InputFlags & OutputFlags): Promise<void> {
  const isQuery = flags.c !== undefined || extname(file ?? "").toLowerCase() === ".sql";
  await save(
    isQuery ? await selectedBy(await compileInput(file, flags), flags.output) : await maskFromList(file, flags),
    flags.output,
  );
}

function rowsText(offsets: Offsets | undefined): string {
  if (!offsets || !isOpenEnded(offsets)) return grouped(offsets ? countOf(offsets) : 0);
  const lacking = FRAGMENT_ROWS - countOf(offsets);
  return lacking === 0 ? "all" : `all but ${grouped(lacking)}`;
}

export async function show(path: string): Promise<void> {
  const parts = maskPartsOf(await readMaskFile(path));
  const { set, binding } = parts;
  const files = new Map(binding?.fragments.map(({ id, name }) => [id, shown(name)]));
  const ids = [...new Set([...set.keys(), ...files.keys()])].sort((a, b) => a - b);
  const rows = ids.map((id) => [String(id), rowsText(set.get(id)), files.get(id) ?? ""]);
  const table = rows.length === 0 ? [] : [["fragment", "rows", binding ? "file" : ""], ...rows];
  const [first, second] = [0, 1].map((i) => table.reduce((widest, row) => Math.max(widest, row[i].length), 0));
  const lines = [
    `mask: ${maskSummary(parts)}`,
    binding ? `bound to: ${shown(binding.table)}, ${counted(files.size, "file")}` : "bound to: no table",
    ...table.map(([id, count, file]) => `${id.padStart(first)}  ${count.padStart(second)}  ${file}`.trimEnd()),
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
}

export async function combine(how: "and" | "or" | "not", paths: string[], { output }: OutputFlags): Promise<void> {
  if (how === "not" && paths.length > 1)
    throw new RowlessError("usage", `not takes one mask file, not ${paths.length}`, { hint: "combine them first" });
  let mask = await readMaskFile(paths[0]);
  if (how === "not") mask = mask.not();
  else for (const path of paths.slice(1)) mask = mask[how](await readMaskFile(path));
  await save(mask, output);
  if (maskPartsOf(mask).binding && maskFormOf(output) !== "arrow")
    warn(`${output} is bound to no table; only a *.arrow file keeps the binding`);
}
