/** Readies a plan's reads for policies, and refuses policies that do not compose. */

import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { type Column, compare, newColumn, twinOf } from "../../expr/expr.ts";
import { type Mask, maskAnd } from "../../expr/masks.ts";
import { columnsIn, transformExpr } from "../../expr/tree.ts";
import { INT, nameKey, UBIGINT } from "../../expr/types.ts";
import { fetchesScannedRows, isAddressField, isOwnAddress } from "../../plan/analysis/addresses.ts";
import { couldWiden } from "../../plan/analysis/narrowing.ts";
import { planCanFail } from "../../plan/analysis/properties.ts";
import { JOIN_TYPES } from "../../plan/join-types.ts";
import {
  filter,
  isPassedOn,
  join,
  type Plan,
  type Scan,
  scan,
  sort,
  type Take,
  windowOver,
} from "../../plan/operators.ts";
import { assignColumns, selectColumns } from "../../plan/select.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../plan/tables.ts";
import { inputsOf, mapInputs, operatorsOf, outputIdsOf } from "../../plan/tree.ts";
import { rankingCall } from "../../plan/windows.ts";
import { policyView } from "../policies.ts";
import type { Rule } from "../rule.ts";
import type { Hidden } from "./index.ts";
import { unmaskedReadIn } from "./masks.ts";
import { isSameRead } from "./policy-effects.ts";

/** Whether each row that a view gives is a stored row of the table, unchanged. */
function onlyFilters(view: Plan, table: TableDefinition): boolean {
  if (view.kind === "Scan") return view.table === table;
  const keepsRows =
    view.kind === "Project"
      ? view.items.every(isPassedOn)
      : view.kind === "Join" || view.kind === "Apply"
        ? !JOIN_TYPES[view.type].right.isGiven
        : view.kind === "Filter" || view.kind === "Subquery";
  return keepsRows && onlyFilters(inputsOf(view)[0], table);
}

/** The scan's columns, with one more for each of these fields that it lacks. */
function withFields(columns: readonly Column[], fields: readonly Column[]): Map<string, Column> {
  const byName = new Map(columns.map((column) => [nameKey(column.name), column]));
  for (const field of fields) if (!byName.has(nameKey(field.name))) byName.set(nameKey(field.name), twinOf(field));
  return byName;
}

/** A `Take` as a join to a `Scan`, which policies are offered. A hidden row is then fetched as a deleted one is: as NULLs. */
function joinedToScan({ input, table, address, columns }: Take, masks: readonly Mask[]): Plan {
  const fetched = columns.filter(({ id }) => !outputIdsOf(input).has(id));
  const read = withFields([], [...fetched, newColumn(ROW_ADDRESS, UBIGINT)]);
  const stored = [...read.values()];
  const position = newColumn("position", INT);
  const numbered = windowOver(input, { partitionBy: [], orderBy: [] }, [rankingCall(position, "row_number")]);
  const isAddressed = compare("=", address, stored.find(isAddressField) as Column);
  const rows = { ...scan(table, stored), mask: masks.length > 0 ? maskAnd(masks) : null };
  const joined = join("left", numbered, rows, isAddressed);
  const values = columns.map((column) => (fetched.includes(column) && read.get(nameKey(column.name))) || column);
  return assignColumns(sort(joined, [{ expr: position, descending: false, nullsFirst: false }]), columns, values);
}

/** A scan's refine as a filter above it, so that it meets only what the policies let through. */
function withRefineLifted(node: Scan): Plan {
  const { refine, derives: _, ...rest } = node;
  if (!refine) return node;
  const read = withFields(node.columns, columnsIn(refine));
  const predicate = transformExpr(refine, (part) => (part.kind === "Column" && read.get(nameKey(part.name))) || part);
  const columns = [...new Set([...node.columns, ...read.values()])];
  return selectColumns(filter({ ...rest, columns, refine: null }, predicate), node.columns);
}

/** Makes each read of a table under a policy a bare `Scan`, so that a policy on scans covers it and comes first. */
export function withBareScans(plan: Plan, policies: readonly Rule[], { masks }: Hidden): Plan {
  const visit = (original: Plan): Plan => {
    const node = mapInputs(original, visit);
    if (node.kind === "Scan") return node.refine && policyView(node.table, policies) ? withRefineLifted(node) : node;
    if (node.kind === "Take") {
      const view = policyView(node.table, policies);
      if (!view || (onlyFilters(view, node.table) && fetchesScannedRows(node))) return node;
      return joinedToScan(node, masks?.(node.table) ?? []);
    }
    if (node.kind !== "MaskFilter" || node.input.kind !== "Scan" || !isOwnAddress(node.address, node.input))
      return node;
    // A policy goes between the scan and its mask, where it must not fail on a masked row, count one or blank its address.
    const { input, mask } = node;
    const view = policyView(input.table, policies);
    const mustFollowMask = view && (planCanFail(view) || !onlyFilters(view, input.table));
    return mustFollowMask ? { ...input, mask: input.mask ? maskAnd([input.mask, mask]) : mask } : node;
  };
  return visit(plan);
}

const readsIn = (plan: Plan): (Scan | Take)[] =>
  operatorsOf(plan).filter((node) => node.kind === "Scan" || node.kind === "Take");

/** Refuses a firing of a policy that reads rows which something else hides, or that would show more for their being hidden. */
export function checkPolicyReads(
  policy: Rule,
  [replaced, replacement]: readonly [Plan, Plan],
  policies: readonly Rule[],
  hidden: Hidden,
): void {
  const old = readsIn(replaced);
  const now = readsIn(replacement);
  // A policy may also build the read that it was offered anew.
  const lost = old.filter((before) => !now.some((read) => isSameRead(read, before)));
  const built = now.filter(
    (read) => !old.some((before) => isSameRead(read, before)) && !lost.some(({ table }) => table === read.table),
  );
  const position = policies.indexOf(policy);
  for (const read of built) {
    const { table } = read;
    const refuse = (reason: string, hint?: string): never => {
      throw new RowlessError("forbidden", `policy ${policy.name} reads ${clip(table.name)}, ${reason}`, { hint });
    };
    if (hidden.restrictionOn(table)) refuse("and would see the rows that its restriction hides");
    if (hidden.masks && unmaskedReadIn(read, hidden.masks)) refuse("and would see the rows that its mask hides");
    if (policyView(table, policies.slice(0, position)))
      refuse("and would see the rows that an earlier policy hides", `list ${policy.name} before that policy`);
    const view = policyView(table, policies.slice(position + 1));
    if (!view) continue;
    if (read.kind === "Take" || !onlyFilters(view, table) || couldWiden(replacement, (other) => other === table))
      refuse("which another policy hides a part of, and hiding more there could show more here");
  }
}
