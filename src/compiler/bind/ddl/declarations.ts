/** The declarations of tables, masks and functions. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { didYouMean, forbidden, RowlessError } from "../../../common/errors.ts";
import { engineOption } from "../../../common/option-names.ts";
import { isObjectPath } from "../../../common/path-names.ts";
import { isSameData } from "../../../common/same-data.ts";
import { clip } from "../../../common/source.ts";
import { nameKey, unconstrained } from "../../../expr/types.ts";
import { hasSource, NAMED_FORMATS, REMOTE_FORMAT, TABLE_FORMATS, type TableFormat } from "../../../plan/formats.ts";
import type { FunctionDefinition, NamedMask } from "../../../plan/statements.ts";
import { isUri, type StoredSchema, type TableDefinition } from "../../../plan/tables.ts";
import { optionsKey, type TextOptions } from "../../../plan/text-options.ts";
import type { Binder } from "../binder.ts";
import type { Namespace, SuppliedTable } from "../catalog.ts";
import { isMasked, isUsedByRestrictions } from "../hiding.ts";
import { attachDeltaTable } from "./attach.ts";
import { textOptionsOf } from "./options.ts";
import { setProperties, splitStatedRows } from "./properties.ts";
import { declaredFields, defineTable, retypes, storedSchema } from "./table.ts";

/** Awaits I/O, and gives a position in the script to an error that has none. */
export async function withErrorPosition<Result>(at: number | undefined, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof RowlessError) || error.location) throw error;
    throw new RowlessError(error.code, error.message, { at, hint: error.hint, cause: error.cause });
  }
}

export function oneOf<Word extends string>(words: readonly Word[], noun: string, text: string, at: number): Word {
  const word = words.find((known) => known === text.toLowerCase());
  if (word) return word;
  const hint = didYouMean(text, words) ?? `use one of ${words.join(", ")}`;
  throw new RowlessError("unsupported", `the ${noun} ${clip(text)} is not supported`, { at, hint });
}

function pathOf({ value, at }: syntax.StringLiteral, binder: Binder): string {
  if (value === "") throw new RowlessError("syntax", "the path is empty", { at });
  if (isUri(value) && !isObjectPath(value)) {
    throw new RowlessError("unsupported", "URLs are not supported", {
      at,
      hint: `give a local path, or one that starts with s3://; with ${engineOption()}, Spark reads a Parquet or Delta table at a URI`,
    });
  }
  return binder.environment.resolve(value);
}

/** With an engine, whatever is at a URI is for Spark to read. */
export function formatAndLocationOf(
  { format: using, location }: syntax.CreateTable,
  binder: Binder,
): { format: TableFormat | null; location: string | null } {
  const format = using && oneOf(NAMED_FORMATS, "format", using.text, using.at);
  const mayBeRemote = binder.environment.hasEngine && (format === null || TABLE_FORMATS[format].isRemoteAtUri);
  if (location?.value && (hasSource(format, "remote") || (mayBeRemote && isUri(location.value))))
    return { format: REMOTE_FORMAT, location: location.value };
  return { format, location: location && pathOf(location, binder) };
}

/** Other columns would change what a restriction means, another format or other options which rows a mask selects, and other types could fail on a hidden row. */
async function checkKeepsHiding(
  { name, columns }: syntax.CreateTable,
  format: TableFormat | null,
  options: TextOptions | undefined,
  replaced: TableDefinition | SuppliedTable,
  binder: Binder,
): Promise<void> {
  const isRestricted = isUsedByRestrictions(replaced, binder);
  if (!isRestricted && !isMasked(replaced, binder)) return;
  const stored = "schema" in replaced ? await replaced.schema().catch(() => undefined) : replaced;
  if (!stored) return;
  const hasOtherColumns = columns && (isRestricted || retypes(declaredFields(columns), stored.fields));
  const hasOtherOptions = optionsKey(options) !== optionsKey("schema" in replaced ? undefined : replaced.options);
  if (hasOtherColumns || hasOtherOptions || (format && format !== stored.format))
    throw forbidden(`the rows that this call hides depend on ${clip(name.text)}, so it cannot declare it anew`, {
      at: name.at,
    });
}

export async function createTable(statement: syntax.CreateTable, binder: Binder): Promise<void> {
  const { name, ifNotExists } = statement;
  const { format, location } = formatAndLocationOf(statement, binder);
  const options = textOptionsOf(statement.options, format);
  const given = binder.suppliedTable(name.text);
  // A supplied table may be declared at its own location, as the output of `optimize` does.
  const isElsewhere = given !== undefined && (location === null || given.location !== location);
  const earlier = binder.catalog.tables.get(name.text);
  if (location !== null) await binder.environment.boundary?.checkPath(name.text, location, name.at, binder, options);
  const replaced = earlier ? !ifNotExists && earlier : given;
  if (replaced && replaced.location === location) await checkKeepsHiding(statement, format, options, replaced, binder);
  // Attaching again what an earlier script attached loses no row, and lets one script be run twice.
  if (!ifNotExists && location !== null && earlier?.location === location && !binder.isDeclared(earlier))
    binder.catalog.tables.remove(name.text);
  if (isElsewhere || binder.catalog.tables.get(name.text)) {
    if (ifNotExists) return void binder.table(name);
    const hint = isElsewhere ? "it is also given from outside the script" : undefined;
    throw new RowlessError("duplicate-name", `table ${clip(name.text)} already exists`, { at: name.at, hint });
  }
  const schema = await schemaOf(statement, format, location, options, binder);
  const [stated, properties] = splitStatedRows(statement.properties);
  const table = { ...defineTable(name, location, schema, { ...statement, functions: binder.functions }), ...stated };
  const declared = location === null ? { ...table, startsEmpty: true } : { ...table, ...(options && { options }) };
  binder.catalog.tables.add(declared);
  binder.declared.add(declared);
  binder.declareTable(declared, ifNotExists);
  // An existing table keeps its stored properties.
  if (declared.revision === undefined) setProperties(declared, properties, binder);
}

async function schemaOf(
  { name, columns, location: written }: syntax.CreateTable,
  using: TableFormat | null,
  location: string | null,
  options: TextOptions | undefined,
  { environment }: Binder,
): Promise<StoredSchema> {
  if (columns) {
    const format =
      location === null
        ? "memory"
        : (using ?? (await withErrorPosition(written?.at, () => environment.formatAt(location))));
    const fields = declaredFields(columns);
    const stored =
      TABLE_FORMATS[format].hasRevisions &&
      location &&
      (await withErrorPosition(written?.at, () => environment.revisedSchemaAt(location)));
    return stored ? attachDeltaTable(fields, storedSchema(stored)) : { format, fields, partitionedBy: [], checks: [] };
  }
  if (location !== null)
    return storedSchema(await withErrorPosition(written?.at, () => environment.schemaAt(location, using, options)));
  throw new RowlessError("bad-table", `table ${clip(name.text)} needs columns or a LOCATION`, { at: name.at });
}

/** The output of `optimize` declares again what an earlier script left in the catalog, and must still run. */
function addOnce<Item extends { readonly name: string }>(
  item: Item,
  to: Namespace<Item>,
  binder: Binder,
  at: number,
): Item {
  const earlier = to.get(item.name);
  if (earlier && !binder.isDeclared(earlier) && isSameData(earlier, item)) return earlier;
  to.add(item, at);
  return item;
}

export async function createMask({ name, table, mode, source }: syntax.CreateMask, binder: Binder): Promise<void> {
  const mask: NamedMask = {
    kind: "MaskSet",
    name: name.text,
    table: binder.table(table).name,
    mode: mode ?? "allow",
    source: source.kind === "file" ? { kind: "file", path: pathOf(source.path, binder) } : source,
  };
  const { at } = source.kind === "file" ? source.path : name;
  const { masks } = binder.catalog;
  const earlier = masks.get(name.text);
  if (mask.source.kind === "file")
    await binder.environment.boundary?.checkPath(`mask ${name.text}`, mask.source.path, at, binder);
  // Two printed plans may each call a mask of their own by one name, and both must run.
  if (earlier && !binder.isDeclared(earlier) && !isSameData(earlier, mask)) {
    if (binder.environment.restrictions.length > 0)
      throw forbidden(`a restriction could depend on the mask ${clip(name.text)}, so this call cannot replace it`, {
        at: name.at,
      });
    masks.remove(name.text);
  }
  const added = addOnce(mask, masks, binder, name.at);
  binder.declared.add(added);
  binder.declareMask(added, at);
}

export function createFunction({ name, parameters, returns }: syntax.CreateFunction, binder: Binder): void {
  const written: FunctionDefinition = {
    name: name.text,
    parameters: parameters.map(unconstrained),
    returns: unconstrained(returns),
  };
  const definition = addOnce(written, binder.catalog.functions, binder, name.at);
  binder.functions.set(nameKey(name.text), definition);
  binder.declared.add(definition);
  binder.declareFunction(definition);
}
