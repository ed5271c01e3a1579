/** Applies each mask that the caller supplied to every read of its table. */

import { didYouMean, RowlessError } from "../../common/errors.ts";
import { fileStemOf } from "../../common/path-names.ts";
import { clip } from "../../common/source.ts";
import { type Column, newColumn } from "../../expr/expr.ts";
import { type Mask, maskAnd } from "../../expr/masks.ts";
import { nameKey, UBIGINT } from "../../expr/types.ts";
import { fetchesScannedRows, isAddressField, isOwnAddress } from "../../plan/analysis/addresses.ts";
import { type MaskFilter, maskFilter, type Plan, passOn, project, type Scan } from "../../plan/operators.ts";
import type { NamedMask } from "../../plan/statements.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import { mapInputs } from "../../plan/tree.ts";
import type { Binder } from "./binder.ts";
import type { SuppliedMask } from "./catalog.ts";
import type { Read } from "./read.ts";

export function restrictRead({ scan, address }: Read, binder: Binder, at: number): Plan {
  const masks = masksOn(scan.table, binder, at);
  return masks.length === 0 ? scan : maskFilter(scan, address(), maskAnd(masks));
}

/** Restricts each read of a typed plan that is not restricted yet, so that an optimized plan comes back as it was. */
export function restrictPlan(plan: Plan, binder: Binder, at: number): Plan {
  if (binder.environment.masks.length === 0) return plan;
  const lacking = (table: TableDefinition, present: readonly Mask[]): NamedMask[] =>
    masksOn(table, binder, at).filter((mask) => !present.includes(mask));
  // `above` is the unbroken run of MaskFilters over a node.
  const visit = (node: Plan, above: readonly MaskFilter[]): Plan => {
    switch (node.kind) {
      case "Scan": {
        // `MaskFilter m address=ref` tests the rows that `ref` points to, and lets any row of the scan through.
        const filters = node.refine ? [] : above.filter(({ address }) => isOwnAddress(address, node));
        const present = [node, ...filters].flatMap(({ mask }) => maskTermsOf(mask));
        return restrictScan(node, lacking(node.table, present));
      }
      case "MaskFilter":
        return mapInputs(node, (input) => visit(input, [...above, node]));
      case "Take": {
        const input = visit(node.input, []);
        const guard = input.kind === "MaskFilter" && input.address.id === node.address.id ? input.mask : null;
        const masks = fetchesScannedRows(node) ? [] : lacking(node.table, maskTermsOf(guard));
        return { ...node, input: masks.length === 0 ? input : maskFilter(input, node.address, maskAnd(masks)) };
      }
      default:
        return mapInputs(node, (input) => visit(input, []));
    }
  };
  return visit(plan, []);
}

const maskTermsOf = (mask: Mask | null): readonly Mask[] =>
  mask === null ? [] : mask.kind === "MaskAnd" ? mask.terms.flatMap(maskTermsOf) : [mask];

function restrictScan(node: Scan, masks: readonly Mask[]): Plan {
  if (masks.length === 0) return node;
  // Under a MaskFilter, the refine could fail on a row that the mask leaves out.
  if (node.refine) return { ...node, mask: maskAnd(masks.concat(maskTermsOf(node.mask))) };
  const listed = node.columns.find(isAddressField);
  const address: Column = listed ?? newColumn(ROW_ADDRESS, UBIGINT);
  const filtered = maskFilter(
    listed ? node : { ...node, columns: [...node.columns, address] },
    address,
    maskAnd(masks),
  );
  return listed ? filtered : project(filtered, node.columns.map(passOn));
}

function masksOn(table: TableDefinition, binder: Binder, at: number): readonly NamedMask[] {
  let masks = binder.suppliedMasks.get(table);
  if (!masks) {
    const key = nameKey(table.name);
    const given = binder.environment.masks.filter((mask) => nameKey(mask.name) === key);
    masks = given.map((mask) => declare(mask, table, binder, at));
    binder.suppliedMasks.set(table, masks);
  }
  return masks;
}

function declare(given: SuppliedMask, table: TableDefinition, binder: Binder, at: number): NamedMask {
  const { masks } = binder.catalog;
  let mask = masks.all().find((known) => known.table === table.name && standsFor(known, given, binder));
  if (!mask) {
    const isFile = given.kind === "file";
    mask = {
      kind: "MaskSet",
      name: freeName(isFile ? fileStemOf(given.path) : `${table.name}_mask`, binder),
      table: table.name,
      mode: isFile ? given.mode : "allow",
      source: isFile ? { kind: "file", path: given.path } : { kind: "external" },
    };
    masks.add(mask);
  }
  if (given.kind === "external") binder.externalMasks.set(mask, given.name);
  binder.declareMask(mask, at);
  return mask;
}

function standsFor({ name, mode, source }: NamedMask, given: SuppliedMask, { environment }: Binder): boolean {
  if (given.kind === "file") return source.kind === "file" && source.path === given.path && mode === given.mode;
  const isAnothers = environment.masks.some(
    (other) => other !== given && other.kind === "external" && nameKey(other.name) === nameKey(name),
  );
  return source.kind === "external" && mode === "allow" && !isAnothers;
}

function freeName(text: string, { catalog, maskNames }: Binder): string {
  const word = text.normalize().replace(/[^\p{L}\p{N}]+/gu, "_");
  const base = /^\p{N}|^_?$/u.test(word) ? `mask_${word}` : word;
  let name = base;
  for (let n = 2; catalog.masks.get(name) || maskNames.has(nameKey(name)); n++) name = `${base}_${n}`;
  return name;
}

/** After the last statement: a misspelt name would leave a table unrestricted, so each mask must have found its place. */
export function placeSuppliedMask(given: SuppliedMask, binder: Binder): void {
  const table = binder.findTable(given.name);
  if (given.kind === "file" && table) {
    if (!binder.suppliedMasks.has(table)) binder.maskFiles.push({ path: given.path, table, at: undefined });
    return;
  }
  const externals = given.kind === "file" ? [] : binder.catalog.masks.all().filter(isExternal);
  const named = externals.find((mask) => nameKey(mask.name) === nameKey(given.name));
  if (named) binder.externalMasks.set(named, given.name);
  // An optimized plan may still test a table's mask after its last read of that table is gone.
  const printed = table && externals.find((mask) => mask.table === table.name && standsFor(mask, given, binder));
  if (printed && !named && !binder.externalMasks.has(printed)) binder.externalMasks.set(printed, given.name);
  if (named || table) return;
  const names = binder.tableNames();
  const hint =
    didYouMean(given.name, names.concat(externals.map((mask) => mask.name))) ??
    (names.length > 0 ? `the tables are ${clip([...new Set(names)].join(", "))}` : undefined);
  const option = given.kind === "file" ? `--${given.mode} ${clip(given.name)}` : `masks.${clip(given.name)}`;
  throw new RowlessError("unknown-table", `${option}: a mask is given for the unknown table ${clip(given.name)}`, {
    hint,
  });
}

const isExternal = (mask: NamedMask): boolean => mask.source.kind === "external";
