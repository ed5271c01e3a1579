/**
 * The SQL that rowless knows of and does not take. None of it is in the grammar: the parser stops at it, and the words
 * around that point name it.
 */
import type { IToken } from "chevrotain";
import { RowlessError } from "../src/common/errors.ts";
import { Numeral, Text, wordOf } from "./tokens.ts";

/** Phrases between bars, what they are called with its verb, and a hint. `#` is a number or a string, `_` any token. */
const REFUSALS: readonly (readonly [phrases: string, subject: string, hint?: string])[] = [
  ["groups between|groups #|groups unbounded|groups current", "GROUPS frames are", "use ROWS or RANGE"],
  ["exclude current|exclude ties|exclude group|exclude no", "EXCLUDE in a frame is"],
  ["by name", "BY NAME is"],
  ["* except ( _|* except _|* exclude|* replace", "changing the columns of * is", "list the columns"],
  ["outer join", "OUTER JOIN with no side is", "write LEFT, RIGHT or FULL before it"],
  ["natural", "NATURAL joins are", "use JOIN … USING (…)"],
  ["right semi|right anti", "RIGHT SEMI and RIGHT ANTI joins are", "swap the two sides"],
  ["asof|positional", "ASOF and POSITIONAL joins are"],
  ["lateral|lateral (|cross apply|outer apply", "LATERAL joins are"],
  ["any ( _|some ( _|all ( _", "ANY, SOME and ALL over anything but a query are", "use IN"],
  ["with recursive _", "recursive WITH is"],
  ["rollup (|cube (", "ROLLUP and CUBE outside GROUP BY are"],
  ["group by all", "GROUP BY ALL is", "list the groups"],
  ["order by all", "ORDER BY ALL is", "list the keys"],
  ["distinct on", "DISTINCT ON is"],
  ["within group", "WITHIN GROUP is"],
  ["interval", "the type INTERVAL is", "an interval can only be added to a date or a timestamp"],
  ["at time zone", "AT TIME ZONE is"],
  ["similar to|not similar", "SIMILAR TO is", "use LIKE or RLIKE"],
  ["isnull|notnull", "ISNULL or NOTNULL after a value is", "use IS [NOT] NULL"],
  ["collate", "COLLATE is"],
  ["trim ( both|trim ( leading|trim ( trailing|trim ( _ from", "TRIM(… FROM …) is", "use trim, ltrim or rtrim"],
  ["- >", "the -> operator is"],
  ["< <|> >", "bitwise operators are"],
  ["select top #|fetch first|fetch next", "TOP and FETCH are", "use LIMIT"],
  ["sort by|cluster by|clustered by|distribute by", "SORT BY, CLUSTER BY and DISTRIBUTE BY are"],
  ["pivot|unpivot", "PIVOT and UNPIVOT are"],
  ["tablesample|using sample", "TABLESAMPLE is"],
  ["version as of|timestamp as of", "time travel here is", "it goes right after the name of a table that is read"],
  ["for update", "FOR UPDATE is"],
  ["insert overwrite", "INSERT OVERWRITE is"],
  ["on conflict|insert or", "resolving conflicts in an INSERT is"],
  ["returning", "RETURNING is"],
  ["partition (", "PARTITION (…) is", "give the partition's columns like any other"],
  ["create or replace", "CREATE OR REPLACE is"],
  ["create view|create materialized|drop view", "views are", "use WITH"],
  ["create temp|create temporary", "CREATE TEMPORARY is", "a table with no LOCATION lives in memory"],
  ["create schema|create database", "schemas and databases are"],
  ["create external", "CREATE EXTERNAL TABLE is", "use CREATE TABLE … LOCATION"],
  ["create unique|unique|unique (", "UNIQUE is"],
  ["drop mask", "DROP MASK is"],
  ["drop function", "DROP FUNCTION is"],
  ["primary key", "PRIMARY KEY is"],
  ["foreign key|references", "foreign keys are"],
  ["default", "DEFAULT is"],
  ["generated", "generated columns are"],
  ["comment #", "COMMENT is"],
  ["options (", "OPTIONS is"],
  ["map <|map (", "MAP types are"],
];

const STATEMENTS: ReadonlySet<string | undefined> = new Set(
  `alter analyze begin cache call commit copy explain grant refresh replace revoke
  rollback set show truncate use`.split(/\s+/),
);

/** Words that go on with a query, and so are an alias only after AS: in `t SEMI JOIN u`, SEMI does not name `t`. */
export const CLAUSE_WORDS: ReadonlySet<string | undefined> = new Set(
  `anti asof cluster collate cross distribute except fetch for full group inner intersect isnull lateral left limit minus
  natural notnull offset order outer over pivot positional qualify regexp returning right rlike semi tablesample unpivot
  using window with`.split(/\s+/),
);

export const unsupported = (subject: string, at: number, hint?: string): RowlessError =>
  new RowlessError("unsupported", `${subject} not supported`, { at, hint });

function fits(part: string, token: IToken | undefined): boolean {
  if (token === undefined) return false;
  if (part === "#") return token.tokenType === Numeral || token.tokenType === Text;
  return part === "_" || part === (wordOf(token) ?? token.image);
}

/** Names the phrase that the token at `index` is part of, if it is a known one. */
export function refusalAt(tokens: readonly IToken[], index: number): RowlessError | undefined {
  const word = wordOf(tokens[index]);
  if (word !== undefined && STATEMENTS.has(word) && (index === 0 || tokens[index - 1].image === ";")) {
    const hint = word === "explain" ? "leave the word out, and use rowless explain" : undefined;
    return unsupported(`${word.toUpperCase()} statements are`, tokens[index].startOffset, hint);
  }
  for (const [phrases, subject, hint] of REFUSALS) {
    for (const phrase of phrases.split("|")) {
      const parts = phrase.split(" ");
      for (let start = index; start > index - parts.length; start--)
        if (parts.every((part, i) => fits(part, tokens[start + i])))
          return unsupported(subject, tokens[start].startOffset, hint);
    }
  }
  return undefined;
}
