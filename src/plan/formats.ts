/** The table formats, and what each can do. Code asks for a capability, and never for a format by name. */

export interface FormatCapabilities {
  /** The format's name, as messages spell it. */
  readonly title: string;
  /**
   * What says which rows the table has: the process's memory, the listing of a folder, a log in that folder, or a
   * remote engine that alone can see them.
   */
  readonly source: "memory" | "listing" | "log" | "remote";
  /** Whether rowless can add and change rows. */
  readonly isWritable: boolean;
  readonly isIndexable: boolean;
  /** Whether a few rows can be read for much less than the cost of all. */
  readonly hasPages: boolean;
  /**
   * Whether `CREATE TABLE` stores a schema that other writers can change. A definition then has the `revision` of that
   * schema, or none while the table is yet to be created.
   */
  readonly hasRevisions: boolean;
  /** Whether a commit can give a row another address, so that a mask of plain addresses draws a warning. */
  readonly shiftsAddresses: boolean;
  /** Whether its rows may have ids of their own, which are easily mistaken for addresses. */
  readonly mayHaveRowIds: boolean;
  /** Whether it stores an empty string in a partition column as NULL. */
  readonly nullsEmptyPartitions: boolean;
  /** Whether a table of this format at a URI is handed to the remote engine, if there is one. */
  readonly isRemoteAtUri: boolean;
}

const NO_CAPABILITIES = {
  isWritable: false,
  isIndexable: false,
  hasPages: false,
  hasRevisions: false,
  shiftsAddresses: false,
  mayHaveRowIds: false,
  nullsEmptyPartitions: false,
  isRemoteAtUri: false,
} as const;

export const TABLE_FORMATS = {
  memory: { ...NO_CAPABILITIES, title: "memory", source: "memory", isWritable: true, isIndexable: true },
  parquet: {
    ...NO_CAPABILITIES,
    title: "Parquet",
    source: "listing",
    isIndexable: true,
    hasPages: true,
    isRemoteAtUri: true,
  },
  arrow: { ...NO_CAPABILITIES, title: "Arrow", source: "listing", isIndexable: true },
  csv: { ...NO_CAPABILITIES, title: "CSV", source: "listing", isIndexable: true },
  json: { ...NO_CAPABILITIES, title: "JSON lines", source: "listing", isIndexable: true },
  delta: {
    ...NO_CAPABILITIES,
    title: "Delta",
    source: "log",
    isWritable: true,
    isIndexable: true,
    hasPages: true,
    hasRevisions: true,
    shiftsAddresses: true,
    nullsEmptyPartitions: true,
    isRemoteAtUri: true,
  },
  lance: { ...NO_CAPABILITIES, title: "Lance", source: "log", mayHaveRowIds: true },
  spark: { ...NO_CAPABILITIES, title: "Spark", source: "remote", isRemoteAtUri: true },
} as const satisfies Record<string, FormatCapabilities>;

export type TableFormat = keyof typeof TABLE_FORMATS;

type Source = FormatCapabilities["source"];

/** The formats that have one kind of source. A record over these fails to compile until it has each new one. */
export type FormatWith<Kind extends Source> = {
  [Name in TableFormat]: (typeof TABLE_FORMATS)[Name]["source"] extends Kind ? Name : never;
}[TableFormat];

export const hasSource = <Kind extends Source>(format: TableFormat | null, kind: Kind): format is FormatWith<Kind> =>
  format !== null && TABLE_FORMATS[format].source === kind;

/** The format of every remote table, whose location is a URI or a name in the engine's catalog. Plan text spells it so. */
export const REMOTE_FORMAT: FormatWith<"remote"> = "spark";

interface HasFormat {
  readonly format: TableFormat;
}

export const formatOf = ({ format }: HasFormat): FormatCapabilities => TABLE_FORMATS[format];

export const isRemote = ({ format }: HasFormat): boolean => hasSource(format, "remote");

/** The formats that `USING` can name. A table in memory has no `USING`. */
export const NAMED_FORMATS = (Object.keys(TABLE_FORMATS) as TableFormat[]).filter((name) => !hasSource(name, "memory"));
