/** The form of Spark's plan-stability tests: two spaces a level, no connectors, and subqueries ahead of the children. */
import { checkLimit } from "../../common/limits.ts";
import { lineEnd, search } from "../text.ts";
import { ambiguous, CONNECTOR, type TreeLine } from "./lines.ts";
import { checkTree, describeLine, engineFor, type TextNode, type TextTree } from "./tree.ts";

export const STEP = "  ";

/** A line that no other form has, nor rowless's own plan text, which is indented in the same way. */
const MARK =
  /^[ \t]*(?:WholeStageCodegen(?:Transformer)? \(\d+\)[ \t]*\r?\n[ \t]+\w)|^[ \t]+Comet[A-Z]\w* (?:\[|parquet )/m;
const SUBQUERY = /^(?:Comet|Columnar|Gpu|Reused)?Subquery/;

export const isSimplified = (text: string): boolean => MARK.test(text) && !search(CONNECTOR, text, 0);

/** A tree is a line and those right below it that are indented further. Any other line is not part of a plan. */
function* indentedRuns(text: string): Generator<TreeLine[]> {
  let run: TreeLine[] = [];
  for (let at = 0, line = 1; at < text.length; line++) {
    const end = lineEnd(text, at);
    const body = text.slice(at, end).trimStart();
    const prefix = text.slice(at, end - body.length);
    if (run.length > 0 && (body === "" || prefix.length <= run[0].prefix.length)) {
      if (run.length > 1) yield run;
      run = [];
    }
    if (body !== "" && !body.startsWith("--") && !body.startsWith("```")) {
      run.push({ prefix, body, at: at + prefix.length, line });
      checkLimit("operators", run.length, at);
    }
    at = end + 1;
  }
  if (run.length > 1) yield run;
}

function parseIndentedTree(lines: readonly TreeLine[]): TextTree {
  const nodes: TextNode[] = [];
  let next = 0;
  const readNode = (depth: number): TextNode => {
    const source = lines[next++];
    checkLimit("depth", depth, source.at);
    const inner: TextNode[] = [];
    const children: TextNode[] = [];
    while (lines[next]?.prefix === source.prefix + STEP) {
      const child = readNode(depth + 1);
      (children.length === 0 && SUBQUERY.test(child.name) ? inner : children).push(child);
    }
    const node = { source, ...describeLine(source), inner, children, markers: null };
    nodes.push(node);
    return node;
  };
  const root = readNode(1);
  if (next < lines.length) throw ambiguous("this line fits nowhere in the tree above it", lines[next].at);
  const tree = { root, nodes, lines };
  checkTree(tree, engineFor(lines));
  return tree;
}

export const parseSimplifiedTrees = (text: string): TextTree[] => Array.from(indentedRuns(text), parseIndentedTree);
