/** `VERSION AS OF` and `TIMESTAMP AS OF`. A time is turned into a version as the script is compiled. */

import type * as syntax from "../../../grammar/syntax.ts";
import { forbidden, RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { STRING, TIMESTAMP } from "../../expr/types.ts";
import { conversion } from "../../functions/cast.ts";
import { divideFloor } from "../../functions/numbers.ts";
import { tablesReadBy } from "../../plan/analysis/uses.ts";
import { formatOf } from "../../plan/formats.ts";
import type { Plan } from "../../plan/operators.ts";
import type { AsOf, TableDefinition } from "../../plan/tables.ts";
import type { Binder } from "./binder.ts";
import { attachDeltaTable } from "./ddl/attach.ts";
import { withErrorPosition } from "./ddl/declarations.ts";
import { defineTable, storedSchema } from "./ddl/table.ts";
import { checkTimeTravelAllowed } from "./hiding.ts";

/** Thrown at the first use of an earlier version. `bindScript` reads its schema and binds the statement again. */
export class VersionNeeded {
  readonly table: TableDefinition;
  readonly when: AsOf;
  readonly at: number;

  constructor(table: TableDefinition, when: AsOf, at: number) {
    this.table = table;
    this.when = when;
    this.at = at;
  }
}

const keyOf = ({ columns }: TableDefinition, { kind, value }: AsOf): string => `${columns[0]?.id} ${kind} ${value}`;

function momentOf(asOf: syntax.AsOf): AsOf {
  if (asOf.kind === "version") return asOf;
  const micros = conversion(STRING, TIMESTAMP)(asOf.text);
  if (typeof micros === "bigint") return { kind: "timestamp", value: Number(divideFloor(micros, 1000n)) };
  throw new RowlessError("bad-argument", `'${clip(asOf.text)}' is not a timestamp`, { at: asOf.at });
}

/** The table that a read names. */
export function tableAsOf(name: syntax.Name, asOf: syntax.AsOf | undefined, binder: Binder): TableDefinition {
  const table = binder.table(name);
  if (!asOf) return table;
  checkTimeTravelAllowed(table, asOf.at, binder);
  if (!formatOf(table).hasRevisions)
    throw new RowlessError("unsupported", "time travel is only for Delta tables", { at: asOf.at });
  const when = momentOf(asOf);
  const known = binder.versions.get(keyOf(table, when));
  if (known) return known;
  throw new VersionNeeded(table, when, asOf.at);
}

/** A policy rule that looks for a column would pass over a version that lacks it, and so show every row. */
export function checkPoliciesApply(plan: Plan, at: number): void {
  for (const { name, fields, asOf } of tablesReadBy(plan)) {
    const lacking = asOf?.of.fields.find((now) => !fields.some((then) => then.name === now.name));
    if (!asOf || !lacking) continue;
    const message = `version ${asOf.version} of ${clip(name)} lacks the column ${clip(lacking.name)}, so policy rules might not hold for it`;
    throw forbidden(message, { at });
  }
}

export async function readVersion(
  { table, when, at }: VersionNeeded,
  { environment, versions }: Binder,
): Promise<void> {
  const found = await withErrorPosition(at, () => environment.schemaAsOf(table.location as string, when));
  if (!found)
    throw new RowlessError("bad-argument", `${clip(table.name)} is yet to be created, and has no versions`, { at });
  const stored = storedSchema(found);
  // While the columns were the same, what a script declared of them holds too, such as that a list is a vector.
  const schema = found.revision === table.revision ? attachDeltaTable(table.fields, stored) : stored;
  const key = keyOf(table, { kind: "version", value: found.version });
  const old = versions.get(key) ?? {
    ...defineTable({ text: table.name, at }, table.location, schema),
    asOf: { version: found.version, of: table },
  };
  versions.set(key, old).set(keyOf(table, when), old);
}
