/** How a table of each format gets to Spark. */
import type { TableFormat } from "../../plan/formats.ts";
import { isUri, type TableDefinition } from "../../plan/tables.ts";
import { escapeGlob, quoted } from "./sql/text.ts";

interface SparkAccess {
  /** Whether a plan that uses such a table can run on Spark at all. */
  readonly isSupported: boolean;
  /** Whether its fragments are Parquet files that rowless lists and Spark opens. */
  readonly hasParquetFiles: boolean;
  /** What Spark SQL calls the table at a location. Null if Spark cannot open it, and knows it only as a view. */
  readonly nameAt: ((location: string) => string) | null;
}

const remoteName = (location: string): string =>
  isUri(location) ? `parquet.${quoted(location)}` : location.split(".").map(quoted).join(".");

const SPARK_ACCESS: Record<TableFormat, SparkAccess> = {
  memory: { isSupported: true, hasParquetFiles: false, nameAt: null },
  parquet: { isSupported: true, hasParquetFiles: true, nameAt: (path) => `parquet.${quoted(escapeGlob(path))}` },
  arrow: { isSupported: true, hasParquetFiles: false, nameAt: null },
  csv: { isSupported: true, hasParquetFiles: false, nameAt: null },
  json: { isSupported: true, hasParquetFiles: false, nameAt: null },
  delta: { isSupported: true, hasParquetFiles: true, nameAt: (path) => `delta.${quoted(path)}` },
  lance: { isSupported: false, hasParquetFiles: false, nameAt: null },
  spark: { isSupported: true, hasParquetFiles: false, nameAt: remoteName },
};

export const sparkAccessTo = ({ format }: TableDefinition): SparkAccess => SPARK_ACCESS[format];
