/** What the library gives. They stand alone, so that a user's type checker reads none of rowless's insides. */
export type { RecordBatch as ResultBatch, Table as ResultTable } from "apache-arrow";
