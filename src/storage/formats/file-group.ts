/** A row group of a data file, by the fields of its table. Every fault in it becomes an error that names the file. */
import { repeatValue } from "../../columnar/values.ts";
import type { ColumnVector, Selection } from "../../columnar/vector.ts";
import type { Region } from "../../common/memory/region.ts";
import { type DataType, unconstrained, type Value } from "../../expr/types.ts";
import type {
  Bounds,
  ColumnCursor,
  FetchedRange,
  FetchRequest,
  GroupOrigin,
  JoinableColumn,
  PageBounds,
  PagedColumns,
  RowGroup,
} from "../table.ts";
import { boundsOfConstant, ConstantColumn, constantCursor } from "./constant-column.ts";
import type { StoredColumn, StoredGroup } from "./file-format.ts";
import { fileErrorOf } from "./index.ts";

export interface FileColumns extends Pick<GroupOrigin, "path" | "format" | "fields" | "constants"> {
  /** For each field, the column that holds it. None does for a constant, or for a field that the file lacks. */
  readonly columns: readonly (StoredColumn | undefined)[];
}

export class FileGroup implements RowGroup, PagedColumns<number> {
  readonly offset: number;
  readonly length: number;
  readonly resident = false;
  readonly origin: GroupOrigin | undefined;
  readonly paged: this | undefined;
  readonly fileBytes: number | undefined;
  readonly #file: FileColumns;
  readonly #group: StoredGroup;
  /** It is used only through `paged`. */
  readonly #pages: PagedColumns<StoredColumn>;

  constructor(file: FileColumns, group: StoredGroup, offset: number, origin: GroupOrigin | undefined) {
    this.offset = offset;
    this.length = group.length;
    this.origin = origin;
    this.paged = group.paged && this;
    this.fileBytes = group.paged?.fileBytes;
    this.#file = file;
    this.#group = group;
    this.#pages = group.paged as PagedColumns<StoredColumn>;
  }

  bounds(field: number): Bounds | undefined {
    const column = this.#file.columns[field];
    return column ? this.#named(() => this.#group.bounds?.(column)) : boundsOfConstant(this.#constant(field));
  }

  async read(asked: readonly number[]): Promise<ColumnVector[]> {
    const { columns } = this.#file;
    const stored = [...new Set(asked.flatMap((field) => columns[field] ?? []))].sort((a, b) => a.index - b.index);
    const vectors = stored.length > 0 ? await this.#named(() => this.#group.read(stored)) : [];
    const found = new Map<StoredColumn | undefined, ColumnVector>(stored.map((column, i) => [column, vectors[i]]));
    return asked.map(
      (field) => found.get(columns[field]) ?? repeatValue(this.#constant(field), this.#typeOf(field), this.length),
    );
  }

  cursor(field: number, rows: Selection, region?: Region): ColumnCursor {
    const column = this.#file.columns[field];
    if (!column) return constantCursor(this.#constant(field), this.#typeOf(field));
    const cursor = this.#pages.cursor(column, rows, region);
    return { read: (span, out) => this.#named(() => cursor.read(span, out)) };
  }

  joinable(field: number): JoinableColumn {
    const column = this.#file.columns[field];
    if (!column) return new ConstantColumn(this.#constant(field), this.#typeOf(field), this.length);
    return this.#named(() => this.#pages.joinable?.(column) as JoinableColumn);
  }

  hasIndexes(field: number): boolean {
    const column = this.#file.columns[field];
    return column !== undefined && this.#named(() => this.#pages.hasIndexes(column));
  }

  async pageBounds(field: number): Promise<readonly PageBounds[] | undefined> {
    const column = this.#file.columns[field];
    return column && this.#named(() => this.#pages.pageBounds(column));
  }

  async bloomFilter(field: number): Promise<Bounds["mayHold"]> {
    const column = this.#file.columns[field];
    return column && this.#named(() => this.#pages.bloomFilter(column));
  }

  fetchAhead(request: FetchRequest<number>): Promise<FetchedRange[]> | undefined {
    const [read, filtered] = [request.read, request.filtered].map((some) =>
      some.flatMap((field) => this.#file.columns[field] ?? []),
    );
    return this.#named(() => this.#pages.fetchAhead?.({ ...request, read, filtered }));
  }

  #constant(field: number): Value {
    return this.#file.constants.get(field) ?? null;
  }

  #typeOf(field: number): DataType {
    return unconstrained(this.#file.fields[field].type);
  }

  /** Runs `work`, and names the file in its failure, whether that comes at once or by a promise. */
  #named<Result>(work: () => Result): Result {
    try {
      const result = work();
      return result instanceof Promise ? (result.catch((cause) => this.#fail(cause)) as Result) : result;
    } catch (cause) {
      return this.#fail(cause);
    }
  }

  #fail(cause: unknown): never {
    throw fileErrorOf(this.#file.path, this.#file.format, cause);
  }
}
