/** Builds the binder's environment: the caller's tables, masks and parameters, and access to files. */

import { dirname } from "node:path";
import { RowlessError } from "../common/errors.ts";
import { engineOption } from "../common/option-names.ts";
import { isObjectPath, resolve } from "../common/paths.ts";
import { printable, type Source } from "../common/source.ts";
import { nameKey } from "../expr/types.ts";
import { hasSource } from "../plan/formats.ts";
import type { IndexDefinition } from "../plan/indexes.ts";
import { isUri, type StoredSchema } from "../plan/tables.ts";
import { storedIndexes } from "../search/vector/ivf/header.ts";
import { checkMaskFile } from "../storage/formats/mask.ts";
import { revisedSchemaAt, schemaAsOf, schemaAt, toStoredSchema } from "../storage/schema.ts";
import { formatAt } from "../storage/tables/files/location.ts";
import type { BindEnvironment } from "./bind/binder.ts";
import type { SuppliedTable } from "./bind/catalog.ts";
import { Parameters } from "./bind/expr/parameters.ts";
import { boundaryOf } from "./boundary/index.ts";
import { warnOfAddresses } from "./mask-warnings.ts";
import { policiesOf } from "./rule-set.ts";
import type { Settings } from "./settings.ts";

async function sparkSchemaAt(location: string, { engine }: Settings): Promise<StoredSchema> {
  if (engine?.connection.schemaAt) return engine.connection.schemaAt(location);
  const hint = `give ${engineOption("sc://host:port")}, so that Spark reads it`;
  throw new RowlessError("unsupported", printable(`${location} is not a local file or folder`), { hint });
}

function suppliedTablesOf(settings: Settings): SuppliedTable[] {
  const names = new Set<string>();
  return Array.from(settings.tables ?? [], ([name, table]) => {
    if (names.has(nameKey(name))) throw new RowlessError("duplicate-name", `table ${printable(name)} is given twice`);
    names.add(nameKey(name));
    if (typeof table !== "string") return { name, location: null, schema: async () => toStoredSchema(table) };
    if (isUri(table) && (settings.engine?.connection.schemaAt || !isObjectPath(table)))
      return { name, location: table, schema: () => sparkSchemaAt(table, settings) };
    const location = resolve(table);
    return { name, location, schema: () => schemaAt(location, null) };
  });
}

export function bindEnvironmentOf(
  { file }: Source,
  params: Record<string, unknown>,
  settings: Settings,
): BindEnvironment {
  const checked = new Map<string, { readonly isBound: boolean }>();
  return {
    folder: resolve(settings.folder ?? dirname(file ?? "")),
    tables: suppliedTablesOf(settings),
    masks: (settings.masks ?? []).map((mask) =>
      "path" in mask
        ? { kind: "file", name: mask.table, mode: mask.mode, path: resolve(mask.path) }
        : { kind: "external", name: mask.table },
    ),
    restrictions: settings.restrictions ?? [],
    sandbox: settings.sandbox,
    boundary: boundaryOf(settings, policiesOf(settings)),
    parameters: new Parameters(params),
    hasEngine: settings.engine?.connection.schemaAt !== undefined,
    schemaAt: (location, format, options) =>
      hasSource(format, "remote") ? sparkSchemaAt(location, settings) : schemaAt(location, format, options),
    revisedSchemaAt,
    schemaAsOf,
    formatAt,
    async indexesOn(table, location): Promise<IndexDefinition[]> {
      const stored = await storedIndexes(location, settings.onWarning);
      return stored.map(({ name, column, metric, lists, probes }) => ({
        name,
        table: table.name,
        column,
        metric,
        lists,
        probes,
      }));
    },
    async checkMaskFile(path, table): Promise<void> {
      const file = checked.get(path) ?? (await checkMaskFile(path));
      checked.set(path, file);
      warnOfAddresses(`mask file ${path}`, file.isBound, table, settings);
    },
  };
}
