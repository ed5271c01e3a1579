import { isTranscript, looksLikeSpark } from "./spark/marks.ts";
import { startOfContent } from "./text.ts";

export type Dialect = "sql" | "spark" | "lance";

/** A script starts with one of these, and then nothing in its comments and strings is looked at. */
const SCRIPT = /^(?:(?:select|with|insert|create|drop|plan|values)\b|[(;]|\/\*|$)/i;

const LANCE = /^(?:[A-Z]\w*Exec(?::|,| verbose=)|(?:Lance[A-Z]\w*|Take|KNNVectorDistance|ANN[A-Z]\w*): )/;

/** Every Lance plan has one of these sources, so it is found after log lines too. */
const LANCE_SOURCE =
  /^[ \t]*(?:Lance(?:Read|Scan|PushdownScan)|ANNSubIndex|(?:Match|Phrase)Query|MaterializeIndex): \w+=/m;

/** A stage mark, or an operator that can be a whole Spark plan and is not one of rowless's. */
const SPARK_ROOT =
  /^(?:[*^]\(\d+\) |(?:AdaptiveSparkPlan|FileScan|BatchScan|LocalTableScan|InMemoryTableScan)\b|Range \()/;

/** rowless's plan text has operators of the same names, but never connectors. */
const SPARK_CHILD = /\n[ \t:]*[+:]- (?:[*^]\(\d+\) |[*^] ?| )?[!']?(?:[A-Z]|== )/;

const HEAD_LENGTH = 64;

export function detectDialect(text: string): Dialect {
  const start = startOfContent(text);
  const head = text.slice(start, start + HEAD_LENGTH);
  if (SCRIPT.test(head)) return isTranscript(text) ? "spark" : "sql";
  if (LANCE.test(head) || LANCE_SOURCE.test(text)) return "lance";
  const content = text.slice(start);
  return SPARK_ROOT.test(head) || looksLikeSpark(content) || SPARK_CHILD.test(content) ? "spark" : "sql";
}
