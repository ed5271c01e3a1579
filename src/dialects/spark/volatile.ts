/** Masks what differs between two plannings of one query in Spark: ids, paths, statistics and object hashes. */
import { type Replacements, replaceEach } from "../text.ts";

/** Each pattern is tied to the field that holds the value: a path or a uuid in a filter is a literal, and must stay. */
const VOLATILE: Replacements = [
  [/\bplan_id=\d+/g, "plan_id=_"],
  [/\[id=#?\d+\]/g, "[id=#_]"],
  [/(^[ :|+!-]{0,4096}|[+:]- !?)([*^])\(\d+\)/gm, "$1$2(_)"],
  [/\[codegen id : \d+\]/g, "[codegen id : _]"],
  [/\b(WholeStageCodegen(?:Transformer)?) \(\d+\)/g, "$1 (_)"],
  [/QueryStage \d+/g, "QueryStage _"],
  [/(QueryStage[^\n]{0,40}\n(?:Output[^\n]*\n)?Arguments: )\d+/g, "$1_"],
  [/\bStatistics\(sizeInBytes=[^()\n]{0,200}\)/g, "Statistics(_)"],
  [/(FileIndex|Location: \w{1,80})(?:\(\d+ paths\))? ?\[[^\]\n]{0,65536}?(?:\]|\.\.\.(?=, [A-Z]|\r?$))/gm, "$1 [_]"],
  [/FileIndex\([a-z][a-z\d]{0,20}:\/[^)\n]{0,4096}\)/g, "FileIndex(_)"],
  [/(BatchScan \w{1,40} |Command |^Arguments: |[[ ]path=|Location: )[a-z][a-z\d]{0,20}:\/[^\s,[\]]*/gm, "$1_"],
  [/\$\$Lambda[$/][\d/a-fx]{1,60}(?:@[\da-f]{1,8})?/g, "$$$$Lambda"],
  [/(\.[A-Z][\w$]{0,200};?)@[\da-f]{4,8}(?![\w.])/g, "$1@_"],
  [/RDD\[\d+\] at /g, "RDD[_] at "],
  [/\b(lambda [a-z])_\d+#/g, "$1#"],
];

/** Pushed filters name columns without ids, so a `#12` in them is part of a literal. */
const EXPRESSION_ID = /PushedFilters: \[[^\]\n]{0,65536}|#(\d+)/g;

/** Ids are renumbered and not blanked, since they alone tell the two sides of a self-join apart. */
function renumberIds(text: string): string {
  const numbers = new Map<string, number>();
  return text.replace(EXPRESSION_ID, (whole, id: string | undefined) => {
    if (id === undefined) return whole;
    if (!numbers.has(id)) numbers.set(id, numbers.size + 1);
    return `#${numbers.get(id)}`;
  });
}

export const withoutVolatile = (text: string): string => renumberIds(replaceEach(text, VOLATILE));
