/**
 * The SQL that rowless knows of and does not take. None of it is in the grammar: the parser stops at it, and the words
 * around that point name it.
 */
import type { IToken } from "chevrotain";
import { RowlessError } from "../src/common/errors.ts";
import { Numeral, Text, wordOf } from "./tokens.ts";

/**
 * Phrases between bars, what they are called with its verb, and a hint.
 * `#` is a number or a string, `'` a string, `~` a word and `_` any token.
 */
// biome-ignore format: an entry reads best on one line
const REFUSALS: readonly (readonly [phrases: string, subject: string, hint?: string])[] = [
  ["groups between|groups #|groups unbounded|groups current", "GROUPS frames are", "use ROWS or RANGE"],
  ["exclude current|exclude ties|exclude group|exclude no", "EXCLUDE in a frame is"],
  ["by name", "BY NAME is"],
  ["* except ( _|* except _|* exclude|* replace", "changing the columns of * is", "list the columns"],
  ["outer join", "OUTER JOIN with no side is", "write LEFT, RIGHT or FULL before it"],
  ["natural", "NATURAL joins are", "use JOIN … USING (…)"],
  ["right semi|right anti", "RIGHT SEMI and RIGHT ANTI joins are", "swap the two sides"],
  ["asof|positional", "ASOF and POSITIONAL joins are"],
  ["lateral view", "LATERAL VIEW in this place is"],
  ["lateral|lateral (|cross apply|outer apply", "LATERAL before anything but a subquery, and APPLY, are", "write JOIN LATERAL (SELECT …)"],
  ["like any ( _|like some ( _|like all ( _|ilike any ( _|ilike some ( _|ilike all ( _", "LIKE ANY and LIKE ALL are", "join the tests with OR or AND"],
  ["any ( _|some ( _|all ( _", "ANY, SOME and ALL over anything but a query are", "use IN"],
  ["with recursive _", "recursive WITH is"],
  ["rollup (|cube (", "ROLLUP and CUBE outside GROUP BY are"],
  ["group by all", "GROUP BY ALL is", "list the groups"],
  ["order by all", "ORDER BY ALL is", "list the keys"],
  ["distinct on", "DISTINCT ON is"],
  ["within group (", "WITHIN GROUP is"],
  ["interval", "the type INTERVAL is", "an interval can only be added to a date or a timestamp"],
  ["at time zone", "AT TIME ZONE is"],
  ["similar to|not similar", "SIMILAR TO is", "use LIKE or RLIKE"],
  ["isnull|notnull", "ISNULL or NOTNULL after a value is", "use IS [NOT] NULL"],
  ["collate", "COLLATE is"],
  ["trim ( both|trim ( leading|trim ( trailing|trim ( _ from", "TRIM(… FROM …) is", "use trim, ltrim or rtrim"],
  ["< - >", "the <-> operator is", "write l2_distance(a, b)"],
  ["- >", "lambda functions and the -> operator are"],
  ["= >", "named arguments are", "pass them in order"],
  ["< <|> >", "bitwise operators are"],
  ["select top #|fetch first|fetch next", "TOP and FETCH are", "use LIMIT"],
  ["sort by|cluster by|clustered by|distribute by", "SORT BY, CLUSTER BY and DISTRIBUTE BY are"],
  ["pivot|unpivot", "PIVOT and UNPIVOT are"],
  ["tablesample|using sample", "TABLESAMPLE is"],
  ["version as of|timestamp as of", "time travel here is", "it goes right after the name of a table that is read"],
  ["for update", "FOR UPDATE is"],
  ["on conflict|insert or", "resolving conflicts in an INSERT is"],
  ["returning", "RETURNING is"],
  ["partition (", "PARTITION (…) is", "give the partition's columns like any other"],
  ["create or replace", "CREATE OR REPLACE is"],
  ["create view|create materialized|drop view", "views are", "use WITH"],
  ["create temp|create temporary", "CREATE TEMPORARY is", "a table with no LOCATION lives in memory"],
  ["create schema|create database", "schemas and databases are"],
  ["create external", "CREATE EXTERNAL TABLE is", "use CREATE TABLE … LOCATION"],
  ["create unique|unique|unique (", "UNIQUE outside CREATE TABLE is"],
  ["drop mask", "DROP MASK is"],
  ["drop function", "DROP FUNCTION is"],
  ["primary key", "PRIMARY KEY outside CREATE TABLE is"],
  ["foreign key|references", "foreign keys are"],
  ["default", "DEFAULT is"],
  ["generated", "generated columns are"],
  ["comment #", "COMMENT is"],
  ["time #", "the type TIME is"],
  ["timestamp with|timestamp without", "TIMESTAMP WITH or WITHOUT TIME ZONE is", "write TIMESTAMP or TIMESTAMP_NTZ"],
  ["r '", "raw strings are", "leave out the r, and double each backslash"],
  ["' '", "adjacent string literals are", "join them with ||, or add a missing comma"],
  ["placing", "OVERLAY is"],
  ["extract ( '", "a string as the field of EXTRACT is", "leave out the quotes"],
  ["as ( _ ,|as ( _ )", "a list of aliases for one expression is"],
  ["using '", "SELECT TRANSFORM … USING is"],
  ["with ( '", "options for one read or write of a table are"],
  ["replace where|replace using", "INSERT … REPLACE is", "use MERGE, or DELETE and then INSERT"],
  ["stored as|stored by|row format|skewed by", "Hive's table clauses are", "name the format with USING"],
  ["partitioned by ( _ (", "partitioning by an expression is"],
  ["partitioned by ( _ ~", "a type in PARTITIONED BY is", "declare the column with the others, and name it here"],
  ["( ~ . *|, ~ . *", "t.* as an argument is", "list the columns"],
  ["using _ .", "a format named by its class is"],
  ["tblproperties ( ~|tblproperties ( ' '", "this form of a property is", "write 'key' = 'value'"],
  ["enforced|not enforced|rely|norely", "ENFORCED and RELY on anything but a key are", "every other constraint is enforced"],
  ["shallow clone|deep clone|clone", "CLONE is"],
  ["zorder by", "ZORDER BY is"],
  ["optimize _ where|optimize _ full", "OPTIMIZE with WHERE or FULL is"],
  ["vacuum _ lite|vacuum _ full|vacuum _ using", "VACUUM with LITE, FULL or an inventory is"],
  ["vacuum '|optimize '", "a path in place of a table's name is", "declare it with CREATE TABLE t LOCATION '…'"],
  ["purge", "PURGE is", "DROP TABLE deletes no file"],
  ["version as of '", "a version that is named by a string is"],
  ["timestamp as of ~|timestamp as of (|timestamp as of ' +|timestamp as of ' -", "an expression after TIMESTAMP AS OF is", "write a literal"],
  ["create function if not", "CREATE FUNCTION IF NOT EXISTS is"],
  ["create function _ as", "a function from a Java class is", "write its body in JavaScript"],
  ["returns table", "table functions are"],
  [") return|deterministic|not deterministic|language sql|contains sql|reads sql", "a function's body in SQL is", "write its body in JavaScript"],
  ["create table _ select|create table _ with", "CREATE TABLE with a query but no AS is", "write AS before the query"],
  ["with _ ( select", "a WITH query with no AS is", "write AS after its name"],
  ["index _ on table _", "CREATE INDEX … ON TABLE is", "write ON t USING ivf (column)"],
];

const STATEMENTS: ReadonlySet<string | undefined> = new Set(
  `add alter analyze begin cache call clear comment commit convert copy declare desc execute explain fsck generate grant
  list load msck refresh reorg repair replace reset restore revoke rollback set show start truncate uncache use`.split(
    /\s+/,
  ),
);

/** What `CREATE` and `DROP` can be followed by in Spark, and not here. */
const OBJECTS: ReadonlySet<string | undefined> = new Set(
  "catalog database flow global namespace procedure role schema streaming temp temporary variable".split(" "),
);

/** Names the statement around the token at `index`, if its first words show that it is of a kind that rowless lacks. */
function refusedStatement(tokens: readonly IToken[], index: number): RowlessError | undefined {
  let start = index;
  while (start > 0 && tokens[start - 1].image !== ";") start--;
  const [first, second] = [wordOf(tokens[start]), wordOf(tokens[start + 1])];
  if (first === undefined) return undefined;
  const at = tokens[start].startOffset;
  if (index === start && STATEMENTS.has(first)) {
    const hint = first === "explain" ? "leave the word out, and use rowless explain" : undefined;
    return unsupported(`${first.toUpperCase()} statements are`, at, first === "desc" ? "write DESCRIBE" : hint);
  }
  if (first === "merge" && second === "with") return unsupported("MERGE WITH SCHEMA EVOLUTION is", at);
  if ((first === "create" || first === "drop") && OBJECTS.has(second))
    return unsupported(`${first.toUpperCase()} ${second?.toUpperCase()} is`, at);
  const describesMore = first === "describe" && wordOf(tokens[index]) !== undefined;
  return describesMore ? unsupported("DESCRIBE with more than a table's name is", at) : undefined;
}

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
  if (part === "'") return token.tokenType === Text;
  if (part === "~") return wordOf(token) !== undefined;
  return part === "_" || part === (wordOf(token) ?? token.image);
}

/** Names the phrase that the token at `index` is part of, if it is a known one. */
export function refusalAt(tokens: readonly IToken[], index: number): RowlessError | undefined {
  if (index === 0 || tokens[index - 1].image === ";") {
    const refusal = refusedStatement(tokens, index);
    if (refusal) return refusal;
  }
  for (const [phrases, subject, hint] of REFUSALS) {
    for (const phrase of phrases.split("|")) {
      const parts = phrase.split(" ");
      for (let start = index; start > index - parts.length; start--)
        if (parts.every((part, i) => fits(part, tokens[start + i])))
          return unsupported(subject, tokens[start].startOffset, hint);
    }
  }
  return refusedStatement(tokens, index) ?? refusedPath(tokens[index - 1], tokens[index]);
}

/** A colon that touches the value before it starts a path, and no parameter. */
function refusedPath(before: IToken | undefined, token: IToken | undefined): RowlessError | undefined {
  if (token?.image !== ":" || !before || before.startOffset + before.image.length !== token.startOffset)
    return undefined;
  return unsupported("paths into JSON and VARIANT, such as a:b, are", token.startOffset);
}
