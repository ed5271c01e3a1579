/** A Delta table's live files as fragments. */

import { canReadAs } from "../../../columnar/arrow/readable.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { once } from "../../../common/memoized.ts";
import { decodedPath } from "../../../common/paths.ts";
import { clip, printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import { type Field, nameKey, sameType, type Value } from "../../../expr/types.ts";
import type { Offsets } from "../../../mask/address-set.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import { boundsOfConstant } from "../../formats/constant-column.ts";
import { type OpenFile, openDataFile, rowGroupsOf } from "../../formats/data-file.ts";
import { openFile } from "../../stores/index.ts";
import type { Bounded, Bounds, Fragment, RowGroup } from "../../table.ts";
import { type Add, damaged, lineageOf } from "./actions.ts";
import { type Naming, namingById, renamed } from "./column-mapping.ts";
import { readDeletions } from "./deletion-vector.ts";
import type { Description } from "./describe.ts";
import { partitionValueOf } from "./partitions.ts";
import { localPath, logFolder } from "./paths.ts";
import { withTableTypes } from "./physical-types.ts";
import { boundsIn, parseStats, type Stats } from "./read-stats.ts";
import { nestedDeltaTypes, physicalNameOf, VARIANT } from "./types.ts";

/** How a definition's fields are found in a table. */
export interface FieldMapping {
  readonly table: string;
  readonly fields: readonly Field[];
  /** The stored field behind each of the definition's fields. */
  readonly stored: readonly Field[];
  /** The positions of the fields whose type was widened, so that older statistics are of another type. */
  readonly widened: readonly number[];
  /** The positions of the partition columns. */
  readonly partitions: readonly number[];
  /** The file, and the fields under the names that it has for them. */
  readonly adapt: (file: OpenFile) => { readonly file: OpenFile; readonly fields: readonly Field[] };
}

export function fieldMappingOf(
  { name, fields }: TableDefinition,
  table: string,
  description: Description,
): FieldMapping {
  const byName = new Map(description.fields.map((field) => [nameKey(field.name), field]));
  const stored = fields.map((field) => {
    const found = byName.get(nameKey(field.name));
    if (found && canReadAs(found.type, field.type)) return found;
    const message = found
      ? `column ${clip(field.name)} is ${printType(found.type)} in ${table}, but ${printType(field.type)} in the table`
      : `table ${clip(name)} has a column ${clip(field.name)}, but ${table} does not`;
    const near = found ? undefined : didYouMean(field.name, byName.keys());
    throw new RowlessError("bad-table", printable(message), { hint: near && printable(near) });
  });
  const partitions = stored.flatMap((field, i) => (description.partitionedBy.includes(field.name) ? i : []));
  const declared = stored.map((field) => description.deltaFields[description.fields.indexOf(field)]);
  const widened = declared.flatMap(({ metadata }, i) => (metadata?.["delta.typeChanges"] ? i : []));
  const variants = new Map(
    declared.flatMap(({ name, type }, i) => (nestedDeltaTypes(type).includes(VARIANT) ? [[i, name]] : [])),
  );
  const { columnMapping } = description;
  const named = (all: readonly Field[], nameOf: Naming = (field) => physicalNameOf(field, table)): readonly Field[] =>
    columnMapping === "none" ? all : all.map((field, i) => renamed(field, declared[i], nameOf));
  const physical = named(fields);
  /** The fields of the last file that needed no adapting. Files of one schema share them. */
  let fitting: OpenFile["fields"] | undefined;
  const adapt: FieldMapping["adapt"] = (file) => {
    if (file.fields === fitting) return { file, fields: physical };
    const own = columnMapping === "id" ? named(fields, namingById(file, table)) : physical;
    const adapted = withTableTypes(file, own, variants);
    if (adapted === file && own === physical) fitting = file.fields;
    return { file: adapted, fields: own };
  };
  return { table, fields: physical, stored: named(stored), widened, partitions, adapt };
}

class DeltaFile implements Omit<Fragment, "id"> {
  readonly identity: Fragment["identity"];
  readonly file: NonNullable<Fragment["file"]>;
  readonly #add: Add;
  readonly #mapping: FieldMapping;
  readonly #bounds: (Bounds | undefined)[] = [];
  #stats: Stats | undefined;

  constructor(add: Add, mapping: FieldMapping) {
    const lineage = lineageOf(add);
    this.identity = {
      name: decodedPath(add.path),
      version: `${add.size}-${add.modificationTime}`,
      deletions: add.deletionVector?.cardinality,
      ...(lineage !== undefined && { lineage }),
    };
    this.file = {
      get path(): string {
        return localPath(mapping.table, add.path);
      },
      constants: () => new Map(mapping.partitions.map((field) => [field, this.#partitionValue(field)])),
    };
    this.#add = add;
    this.#mapping = mapping;
  }

  readonly bounds = (field: number): Bounds | undefined => {
    if (!(field in this.#bounds)) this.#bounds[field] = this.#boundsOf(field);
    return this.#bounds[field];
  };

  readonly rowCount = (): number | undefined => {
    this.#stats ??= parseStats(this.#add.stats);
    const stored = Number(this.#stats.numRecords);
    return stored >= 0 ? stored - (this.#add.deletionVector?.cardinality ?? 0) : undefined;
  };

  readonly deleted = once(async (): Promise<Offsets | null> => {
    const { deletionVector } = this.#add;
    return deletionVector ? readDeletions(this.#mapping.table, this.identity.name, deletionVector) : null;
  });

  readonly rowGroups = once(async (): Promise<RowGroup[]> => {
    const file = await openFile(this.file.path);
    if (file.size !== this.#add.size) {
      const message = `${file.path} has ${file.size} bytes, but the Delta log says ${this.#add.size}`;
      throw new RowlessError("bad-table", printable(message));
    }
    const { file: opened, fields } = this.#mapping.adapt(await openDataFile(file, "parquet"));
    return rowGroupsOf(opened, fields, this.file.constants(), true);
  });

  #boundsOf(field: number): Bounds | undefined {
    const { fields, stored, widened, partitions } = this.#mapping;
    if (partitions.includes(field)) return boundsOfConstant(this.#partitionValue(field));
    if (widened.includes(field)) return undefined;
    this.#stats ??= parseStats(this.#add.stats);
    return sameType(stored[field].type, fields[field].type) ? boundsIn(this.#stats, stored[field]) : undefined;
  }

  #partitionValue(field: number): Value {
    return partitionValueOf(this.#add, this.#mapping.fields[field]);
  }
}

export const boundsOfFile = (add: Add, mapping: FieldMapping): Bounded => new DeltaFile(add, mapping);

/** Returns a function from a list of live files to fragments. It reuses the fragments of files that it has seen. */
export function fragmentMaker(
  mapping: FieldMapping,
  nameOf: (uri: string) => string,
): (files: readonly Add[]) => Fragment[] {
  const known = new WeakMap<Add, { readonly name: string; fragment: Fragment }>();
  return (files) => {
    const names = new Set<string>();
    return files.map((add, id) => {
      let file = known.get(add);
      if (!file) {
        file = { name: nameOf(add.path), fragment: { id, ...new DeltaFile(add, mapping) } };
        known.set(add, file);
      }
      if (names.has(file.name)) throw damaged(logFolder(mapping.table), `has ${clip(add.path, 200)} twice`);
      names.add(file.name);
      if (file.fragment.id !== id) file.fragment = { ...file.fragment, id };
      return file.fragment;
    });
  };
}
