/** A Delta table's live files as fragments. */

import { didYouMean, RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import type { Offsets } from "../../mask/address-set.ts";
import { printType } from "../../plan/print/type.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { DataType } from "../../plan/types.ts";
import { type Field, nameKey, sameType, type Value } from "../../plan/types.ts";
import { canReadAs } from "../arrow/readable.ts";
import { boundsOfConstant, openDataFile, rowGroupsOf } from "../data-file.ts";
import { openFile } from "../stores/index.ts";
import type { Bounds, Fragment, RowGroup } from "../table.ts";
import { type Add, damaged } from "./actions.ts";
import { readDeletions } from "./deletion-vector.ts";
import type { Description } from "./describe.ts";
import { partitionValueOf } from "./partitions.ts";
import { decodedPath, localPath, logFolder } from "./paths.ts";
import { withTableTypes } from "./physical-types.ts";
import { boundsIn, parseStats, type Stats } from "./read-stats.ts";
import type { DeltaField, DeltaType } from "./types.ts";
import { partsOf } from "./types.ts";

/** How a definition's fields are found in a table. */
export interface FieldMapping {
  readonly table: string;
  readonly fields: readonly Field[];
  /** The stored field behind each. */
  readonly stored: readonly Field[];
  /** The positions of those whose type was widened, so that older statistics are of another type. */
  readonly widened: readonly number[];
  /** The positions of those that are partition columns. */
  readonly partitions: readonly number[];
}

/** A display name is never used in its place: a column that was dropped and added again must not see the old values. */
function withPhysicalNames(field: Field, declared: DeltaField, table: string): Field {
  const name = declared.metadata?.["delta.columnMapping.physicalName"];
  if (typeof name !== "string") throw damaged(logFolder(table), `has no physical name for ${clip(declared.name)}`);
  const renamed = (type: DataType, stored: DeltaType): DataType => {
    if (typeof stored === "string") return type;
    if (stored.type === "map" && partsOf(stored).some((part) => typeof part !== "string" && part.type === "struct"))
      throw new RowlessError(
        "unsupported",
        printable(`column mapping of a struct inside a map is not supported: ${table}`),
      );
    if (type.kind === "array" && stored.type === "array")
      return { ...type, element: renamed(type.element, stored.elementType) };
    if (type.kind !== "struct" || stored.type !== "struct") return type;
    const namesake = (inner: Field): DeltaField =>
      stored.fields.find((each) => nameKey(each.name) === nameKey(inner.name)) as DeltaField;
    return { ...type, fields: type.fields.map((inner) => withPhysicalNames(inner, namesake(inner), table)) };
  };
  return { ...field, name, type: renamed(field.type, declared.type) };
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
  const named = (all: readonly Field[]): readonly Field[] =>
    description.isMapped ? all.map((field, i) => withPhysicalNames(field, declared[i], table)) : all;
  return { table, fields: named(fields), stored: named(stored), widened, partitions };
}

/** A data file never changes, so what is read of it is kept. A failure is not. */
function once<T>(read: () => Promise<T>): () => Promise<T> {
  let kept: Promise<T> | undefined;
  return () => {
    kept ??= read().catch((error) => {
      kept = undefined;
      throw error;
    });
    return kept;
  };
}

class DeltaFile implements Omit<Fragment, "id"> {
  readonly identity: Fragment["identity"];
  readonly file: NonNullable<Fragment["file"]>;
  readonly #add: Add;
  readonly #mapping: FieldMapping;
  #stats: Stats | undefined;

  constructor(add: Add, mapping: FieldMapping) {
    this.identity = {
      name: decodedPath(add.path),
      version: `${add.size}-${add.modificationTime}`,
      deletions: add.deletionVector?.cardinality,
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
    const { fields, stored, widened, partitions } = this.#mapping;
    if (partitions.includes(field)) return boundsOfConstant(this.#partitionValue(field));
    if (widened.includes(field)) return undefined;
    this.#stats ??= parseStats(this.#add.stats);
    return sameType(stored[field].type, fields[field].type) ? boundsIn(this.#stats, stored[field]) : undefined;
  };

  rowCount(): number | undefined {
    this.#stats ??= parseStats(this.#add.stats);
    const stored = Number(this.#stats.numRecords);
    return stored >= 0 ? stored - (this.#add.deletionVector?.cardinality ?? 0) : undefined;
  }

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
    const { fields } = this.#mapping;
    const opened = withTableTypes(await openDataFile(file, "parquet"), fields);
    return rowGroupsOf(opened, fields, this.file.constants(), true);
  });

  #partitionValue(field: number): Value {
    return partitionValueOf(this.#add, this.#mapping.fields[field]);
  }
}

/** Gives the fragments of each later list of files, and keeps what it knows of those that stay. */
export function fragmentMaker(
  mapping: FieldMapping,
  nameOf: (uri: string) => string,
): (files: readonly Add[]) => Fragment[] {
  const known = new WeakMap<Add, DeltaFile>();
  return (files) => {
    const names = new Set<string>();
    return files.map((add, id) => {
      const file = known.get(add) ?? new DeltaFile(add, mapping);
      known.set(add, file);
      const name = nameOf(add.path);
      if (names.has(name)) throw damaged(logFolder(mapping.table), `has ${clip(add.path, 200)} twice`);
      names.add(name);
      return { id, ...file };
    });
  };
}
