/** A Spark operator as an engine's table sees it, and the facts that its printed arguments hold. */
import type { Foreign } from "../../../plan/foreign.ts";
import type { TypeOf } from "./column-types.ts";
import { type Call, columnsIn } from "./expressions.ts";

export interface Operator {
  readonly node: Foreign;
  /** The operator's name, except that every scan of files or tables is `Scan` or `BatchScan`. */
  readonly kind: string;
  readonly args: string;
  readonly calls: readonly Call[];
  /** The nearest operator above, past wrappers and transitions. */
  readonly consumer: Operator | undefined;
  /** The nearest operators below, past wrappers and transitions. Subqueries are not among them. */
  readonly inputs: readonly Operator[];
  readonly typeOf: TypeOf;
}

export function kindOf({ name }: Foreign): string {
  return name === "FileScan" || name.startsWith("Scan") ? "Scan" : name;
}

export const isAggregate = ({ kind }: Operator): boolean => /^(?:Hash|ObjectHash|Sort)Aggregate$/.test(kind);

export const isBroadcast = ({ kind }: Operator): boolean => kind === "BroadcastExchange";

/** In lower case. Delta prints as Parquet and shows in the file index; Iceberg shows only in how it describes a scan. */
export function scanFormatOf({ node, kind, args }: Operator): string {
  if (/\bLocation: (?:Tahoe|\w*Delta)\w*/.test(args)) return "delta";
  if (kind === "Scan") return (node.name.split(" ")[1] ?? args.split(/\W/, 1)[0]).toLowerCase();
  if (/\bIcebergScan\b|\[filters=.*groupedBy=/.test(args)) return "iceberg";
  const [, named, leading] =
    /\b(Parquet|Orc|CSV|Json|Avro|Text)Scan\b|^(parquet|orc|csv|json|avro|text) /.exec(args) ?? [];
  return (named ?? leading ?? "this source").toLowerCase();
}

/** In lower case. `WriteFiles` prints no format, so it has that of the command above it. */
export function writeFormatOf({ args, consumer }: Operator): string {
  const format = /, (Parquet|ORC|CSV|JSON|Text|Avro), /i;
  return (format.exec(args) ?? format.exec(consumer?.args ?? ""))?.[1].toLowerCase() ?? "this format";
}

export const joinTypeOf = ({ args }: Operator): string | undefined =>
  /\b(?:Inner|Cross|(?:Left|Right|Full)Outer|Left(?:Semi|Anti|Single)|ExistenceJoin)\b(?!#)/.exec(args)?.[0];

export const buildSideOf = ({ args }: Operator): string | undefined => /\bBuild(Left|Right)\b/.exec(args)?.[1];

/** Whether a nested loop join broadcasts a side whose unmatched rows it must give, which needs a pass over all tasks. */
export function broadcastsPreservedSide(join: Operator): boolean {
  const type = joinTypeOf(join) ?? "Inner";
  return type === "FullOuter" || type.replace("Existence", "Left").startsWith(buildSideOf(join) ?? "neither");
}

const typesOf = (columns: readonly string[], { typeOf }: Operator): string[] =>
  [...new Set(columns)].flatMap((column) => typeOf(column) ?? []);

/** The known types of all the columns that an operator prints. */
export const columnTypesIn = (operator: Operator): string[] => typesOf(columnsIn(operator.args), operator);

/** The known types of the columns by which an operator joins, groups, sorts or partitions. */
export function keyTypesOf(operator: Operator): string[] {
  const { kind, args, calls } = operator;
  const keys = kind.endsWith("Join")
    ? /^\[([^\]]*)|\bLeft keys \[\d+\]: \[([^\]]*)/.exec(args)?.[0]
    : isAggregate(operator)
      ? /\b(?:keys?=|Keys \[\d+\]: )\[[^\]]*/.exec(args)?.[0]
      : (
          calls.find(({ name }) => name.endsWith("partitioning"))?.args ?? args.match(/\S+(?= (?:ASC|DESC) NULLS)/g)
        )?.join(", ");
  // A column inside a call or before a field's name is not itself the key.
  const bare = (keys ?? "")
    .replace(/^[^#]*\[/, "")
    .split(", ")
    .map((key) => key.split(" ", 1)[0]);
  return typesOf(
    bare.filter((key) => columnsIn(key)[0] === key),
    operator,
  );
}

export interface WindowCall {
  readonly call: Call;
  readonly isRange: boolean;
  /** Whether the frame starts at the partition's first row, so that rows only ever join it. */
  readonly isExpanding: boolean;
  /** Whether a bound is a number of rows or a distance, and not the current row or an end of the partition. */
  readonly hasOffset: boolean;
  readonly orderType: string | undefined;
}

/** A call is listed when its bracket closes, so a window function comes just before the calls of its specification. */
export function windowCallsOf({ calls, typeOf }: Operator): WindowCall[] {
  return calls.flatMap((specification, at) => {
    if (specification.name !== "windowspecdefinition") return [];
    const text = specification.args.join(", ");
    let first = at;
    while (
      first > 0 &&
      text.toLowerCase().includes(`${calls[first - 1].name}(${calls[first - 1].args.join(", ").toLowerCase()})`)
    )
      first--;
    const [, unit, lower, upper] = /specifiedwindowframe\((\w+), (.*?), (.*)\)$/.exec(text) ?? [];
    if (first === 0 || unit === undefined) return [];
    return {
      call: calls[first - 1],
      isRange: unit === "RangeFrame",
      isExpanding: lower.startsWith("unboundedpreceding"),
      hasOffset: !lower.endsWith("$()") || !upper.endsWith("$()"),
      orderType: typeOf(/(\S+) (?:ASC|DESC) NULLS/.exec(text)?.[1] ?? ""),
    };
  });
}
