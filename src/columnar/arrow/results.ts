/** The types of the library's results. They have a file of their own, so that a user's tsc reads no more of rowless. */
export type { RecordBatch as ResultBatch, Table as ResultTable } from "apache-arrow";
