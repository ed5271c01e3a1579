/** The `sparkPlanInfo` of an event, as the tree that the same plan's text would give. */
import { checkLimit } from "../../../common/limits.ts";
import type { RecordedMetrics } from "../../../plan/foreign.ts";
import { type EngineProfile, findOperatorEntry } from "../../engine-profile.ts";
import { detectEngine } from "../engines/index.ts";
import { parseOperatorHead } from "../names.ts";
import type { TextNode } from "../tree.ts";
import { isWanted, type MetricInfo } from "./metrics.ts";

export interface PlanInfo {
  readonly nodeName?: string;
  readonly simpleString?: string;
  readonly children?: readonly PlanInfo[];
  readonly metrics?: readonly MetricInfo[];
}

/** The fields of a `PlanInfo` that are kept in memory until the log ends. */
export interface LoggedOperator {
  readonly name: string;
  readonly args: string;
  readonly children: readonly LoggedOperator[];
  readonly metrics: readonly MetricInfo[];
  /** A key that is equal wherever the log repeats this operator. Undefined if nothing under it has a metric. */
  readonly identity: string | undefined;
}

export function loggedOperatorOf(info: PlanInfo, depth = 1): LoggedOperator {
  checkLimit("depth", depth);
  const { nodeName = "", simpleString = "", metrics = [] } = info;
  const head = parseOperatorHead(simpleString) ?? parseOperatorHead(nodeName) ?? { name: "Unnamed", rest: "" };
  const children = (info.children ?? []).map((child) => loggedOperatorOf(child, depth + 1));
  const below = children.find(({ identity }) => identity !== undefined)?.identity;
  return {
    name: head.name,
    args: head.rest.trim(),
    children,
    metrics: metrics.filter(({ name }) => isWanted(name)),
    identity: metrics.length > 0 ? `${metrics[0].accumulatorId}` : below && `${head.name} ${below}`,
  };
}

/** Whether two trees print alike, whatever their metrics. */
export const isSameTree = (a: LoggedOperator, b: LoggedOperator): boolean =>
  a.name === b.name &&
  a.args === b.args &&
  a.children.length === b.children.length &&
  a.children.every((child, i) => isSameTree(child, b.children[i]));

const isReuse = ({ name }: LoggedOperator): boolean => name === "ReusedExchange" || name === "ReusedSubquery";
const isSubquery = ({ name }: LoggedOperator): boolean => name.includes("Subquery");

function* operatorsUnder(node: LoggedOperator, entersReuses: boolean): Generator<LoggedOperator> {
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    yield next;
    if (entersReuses || !isReuse(next)) for (const child of next.children) pending.push(child);
  }
}

export const engineOfLogged = (root: LoggedOperator): EngineProfile =>
  detectEngine(Array.from(operatorsUnder(root, true), ({ name }) => name));

/** The log holds a reused or cached subtree again in each place that reads it. The tree has it once. */
export function treeOfLogged(
  root: LoggedOperator,
  engine: EngineProfile,
  line: number,
  recordedOf: (operator: LoggedOperator) => RecordedMetrics,
): TextNode {
  const inItsOwnPlace = new Set(Array.from(operatorsUnder(root, false), ({ identity }) => identity));
  const seen = new Map<string | undefined, TextNode | undefined>();
  const isRepeated = ({ identity }: LoggedOperator): boolean => identity !== undefined && seen.has(identity);
  const reuses: [TextNode, string | undefined][] = [];
  const textNode = (name: string, args: string, inner: TextNode[] = [], children: TextNode[] = []): TextNode => ({
    source: { prefix: "", body: name, at: 0, line },
    name,
    args,
    inner,
    children,
    markers: null,
  });

  const visit = (operator: LoggedOperator): TextNode => {
    const { name, args, children, identity } = operator;
    if (isRepeated(operator) && !isReuse(operator))
      return textNode(isSubquery(operator) ? "ReusedSubquery" : "ReusedExchange", "");
    if (isReuse(operator)) {
      const lone = children.filter((child) => !inItsOwnPlace.has(child.identity) && !isRepeated(child));
      const node = textNode(name, args, lone.map(visit));
      reuses.push([node, children[0]?.identity]);
      return node;
    }
    seen.set(identity, undefined);
    const arity = findOperatorEntry(name, engine)?.children;
    const real = children.filter((child) => !isSubquery(child)).slice(0, typeof arity === "number" ? arity : undefined);
    const isReal = new Set(real);
    // The inputs go first, so that a subtree that a subquery shares with them stays in the main tree.
    const inputs = real.map(visit);
    const inner = children.filter((child) => !isReal.has(child)).map(visit);
    const node = { ...textNode(name, args, inner, inputs), recorded: recordedOf(operator) };
    seen.set(identity, node);
    return node;
  };

  const tree = visit(root);
  for (const [node, identity] of reuses) if (identity !== undefined) node.reuses = seen.get(identity);
  return tree;
}
