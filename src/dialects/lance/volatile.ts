/** Masks what differs between two plannings of one query in Lance: index ids, paths and metrics. */
import { type Replacements, replaceEach } from "../text.ts";

const VOLATILE: Replacements = [
  [/\buuid=[\da-f-]{36}/g, "uuid=_"],
  [/\bmetrics=\[[^\]\n]{0,65536}\](?=, cumulative_cpu=|\r?$)/gm, "metrics=[_]"],
  [/\b(elapsed|cumulative_cpu)=[\d.]{1,30}[nµμm]?s/g, "$1=_"],
  // The dataset's own name says which table is read.
  [/\buri=(?:[^,\n]{0,4096}\/)?([^,/\n]{1,255}\.lance)(?:\/data)?(?=,)/g, "uri=_/$1"],
  [/\buri=(?![^,\n]{0,4096}\.lance,)[^,\n]{1,4096}/g, "uri=_"],
];

export const withoutVolatile = (text: string): string => replaceEach(text, VOLATILE);
