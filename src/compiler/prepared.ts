/** One text, compiled once for each shape of call: the types of its parameters, and the names of its masks. */

import { RowlessError } from "../common/errors.ts";
import { formatOf, hasSource, isRemote } from "../plan/formats.ts";
import { isYetToBeCreated, type StoredSchema, type TableDefinition } from "../plan/tables.ts";
import { indexesStamp } from "../search/index-folder.ts";
import { schemaAt } from "../storage/schema.ts";
import { LOGGED_FORMATS } from "../storage/tables/logged-formats.ts";
import { Parameters } from "./bind/expr/parameters.ts";
import type { Compilation } from "./compilation.ts";
import { warnOfUnboundMasks } from "./mask-warnings.ts";
import { compile, withNodeHost } from "./node-host.ts";
import type { Settings } from "./settings.ts";

const MAX_SHAPES = 16;

/** Two names for the same data are allowed only under the very same mask, so the key says which masks are one. */
function settingsCacheKey({ masks = [], restrictions, sandbox, disable, exact, probes, engine }: Settings): string {
  const sets = masks.map((each) => ("mask" in each ? each.mask : each.path));
  const named = masks.map(({ table }, i) => [table, sets.indexOf(sets[i])]);
  return JSON.stringify([named, restrictions, sandbox, disable, exact, probes, !engine]);
}

/** The new values, if the plan that was compiled for the old ones is the plan for these too. */
function rebound(old: Parameters, { params = [] }: Settings): Parameters | undefined {
  const parameters = new Parameters(Object.fromEntries(params));
  return parameters.bindLike(old) ? parameters : undefined;
}

/** The stored schema of a table whose definition follows it. */
function currentSchemaOf(table: TableDefinition): Promise<StoredSchema | undefined> | undefined {
  if (table.location === null) return undefined;
  if (hasSource(table.format, "log") && formatOf(table).hasRevisions)
    return LOGGED_FORMATS[table.format].schemaIfCreated?.(table.location);
  return table.revision === undefined ? undefined : schemaAt(table.location, table.format);
}

/** What a compilation took from beyond its text, as that is now. Undefined if it is known to have changed. */
async function premisesOf({ script }: Compilation, { catalog }: Settings): Promise<string | undefined> {
  let premises = `${catalog?.stamp}`;
  for (const statement of script?.statements ?? []) {
    if (statement.kind !== "CreateTable") continue;
    const { table } = statement;
    if (isRemote(table)) continue;
    if (script?.indexes.has(table))
      premises +=
        table.location === null ? JSON.stringify(catalog?.indexesOn(table)) : await indexesStamp(table.location);
    const reading = currentSchemaOf(table);
    const stored = reading && (await reading);
    if (stored && stored.revision !== table.revision) return undefined;
    if (stored) premises += ` ${stored.hasDeletions}`;
  }
  return premises;
}

/**
 * These statements are bound to the indexes, or the tables, that there are. A new table in memory goes by its definition,
 * so two runs of one compilation would share its rows.
 */
const isForOneRun = ({ script }: Compilation): boolean =>
  script?.statements.some(
    (each) =>
      ["CreateIndex", "DropIndex", "DropTable", "AddColumns"].includes(each.kind) ||
      (each.kind === "CreateTable" &&
        (isYetToBeCreated(each.table) || (each.table.location === null && script.declared.has(each.table)))),
  ) ?? false;

export class PreparedText {
  readonly #text: string;
  readonly #mayKeep: (compilation: Compilation) => boolean;
  /** The cached compilations, newest first. */
  #compiled: { readonly shape: string; readonly premises: string; readonly compilation: Compilation }[] = [];

  /** Only a compilation that passes `mayKeep` is used again. */
  constructor(text: string, mayKeep = (_: Compilation): boolean => true) {
    this.#text = text;
    this.#mayKeep = mayKeep;
  }

  /** Throws any error that does not depend on the parameters' values. */
  async check(settings: Settings): Promise<void> {
    try {
      await compile({ text: this.#text }, settings);
    } catch (error) {
      if (!(error instanceof RowlessError && error.code === "parameter")) throw error;
    }
  }

  async compile(settings: Settings): Promise<Compilation> {
    const shape = settingsCacheKey(settings);
    for (const { shape: known, premises, compilation } of this.#compiled) {
      const { script } = compilation;
      const parameters = known === shape && script && rebound(script.parameters, settings);
      if (!parameters) continue;
      if (premises === (await premisesOf(compilation, settings))) {
        if (settings.masks?.length) warnOfUnboundMasks(script, withNodeHost(settings));
        return { ...compilation, settings, script: { ...script, parameters } };
      }
      this.#compiled = [];
      break;
    }
    const compilation = await compile({ text: this.#text }, settings);
    if (isForOneRun(compilation) || !this.#mayKeep(compilation)) return compilation;
    const premises = await premisesOf(compilation, settings);
    if (premises === undefined) return compilation;
    // The cached compilation drops its settings, so that the first call's masks can be garbage collected.
    this.#compiled = [
      { shape, premises, compilation: { ...compilation, settings: {} } },
      ...this.#compiled.slice(0, MAX_SHAPES - 1),
    ];
    return compilation;
  }
}
