/** Drawing a rewritten tree as Spark would. Each operator keeps the text that it came with; only prefixes are new. */
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { inputsOf } from "../../plan/tree.ts";
import { GAP, LAST, NOT_LAST, RAIL, type TextNode } from "./tree.ts";

/** All that drawing needs of a node. A `TextNode` is one, which is how an initial plan is drawn. */
interface Drawing {
  readonly source: { readonly body: string };
  readonly inner: readonly Drawing[];
  readonly children: readonly Drawing[];
  readonly markers: TextNode["markers"];
}

function drawingOf(node: Plan, origins: ReadonlyMap<number, TextNode>, lineEnding: string): Drawing {
  const inputs: Drawing[] = [];
  for (const input of inputsOf(node)) inputs.push(drawingOf(input, origins, lineEnding));
  const origin = node.kind === "Foreign" ? origins.get(node.line) : undefined;
  const name = operatorName(node);
  if (origin?.name !== name) return { source: { body: name + lineEnding }, inner: [], children: inputs, markers: null };
  return { ...origin, inner: inputs.slice(0, origin.inner.length), children: inputs.slice(origin.inner.length) };
}

/** `before` is the tree as it was read, and `origins` has its nodes by line. */
export function printTree(plan: Plan, before: TextNode, origins: ReadonlyMap<number, TextNode>): string {
  const lines: string[] = [];

  const drawSiblings = (nodes: readonly Drawing[], rails: string, level: number): void => {
    for (const [i, node] of nodes.entries()) {
      const last = i === nodes.length - 1;
      draw(node, rails + (last ? LAST : NOT_LAST), rails + (last ? GAP : RAIL), level);
    }
  };

  const draw = ({ source, inner, children, markers }: Drawing, prefix: string, rails: string, level: number): void => {
    lines.push(prefix + source.body);
    if (!markers) {
      drawSiblings(inner, rails + (children.length > 0 ? RAIL : GAP), level + 2);
      drawSiblings(children, rails, level + 1);
      return;
    }
    const written = markers.counted.prefix.slice(0, -LAST.length);
    const width = Math.max(0, written.length + GAP.length * (level - markers.level));
    const margin = written.slice(0, width).padEnd(width);
    const counted = { marker: markers.counted, root: children[0] };
    for (const { marker, root } of markers.initial ? [counted, markers.initial] : [counted]) {
      lines.push(margin + LAST + marker.body);
      draw(root, margin + GAP, margin + GAP, 0);
    }
  };

  const { prefix, body } = before.source;
  draw(drawingOf(plan, origins, body.endsWith("\r") ? "\r" : ""), prefix, prefix, 0);
  return lines.join("\n");
}
