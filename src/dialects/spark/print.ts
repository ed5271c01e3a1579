/** Prints a rewritten tree as Spark would. Each operator keeps the text that it came with; only prefixes are new. */
import type { TextPlan } from "./read.ts";
import { STEP } from "./simplified.ts";
import { GAP, LAST, NOT_LAST, RAIL, type TextNode } from "./tree.ts";

/** The fields that printing needs from a node. `TextNode` has them, so an initial plan can be printed too. */
export interface PrintNode {
  readonly source: { readonly body: string };
  readonly inner: readonly PrintNode[];
  readonly children: readonly PrintNode[];
  readonly markers: TextNode["markers"];
}

/** `indent` is that of the root. */
export function printTree(tree: PrintNode, indent: string, form: TextPlan["form"]): string {
  const lines: string[] = [];

  const drawSiblings = (nodes: readonly PrintNode[], rails: string, level: number): void => {
    for (const [i, node] of nodes.entries()) {
      const last = i === nodes.length - 1;
      draw(node, rails + (last ? LAST : NOT_LAST), rails + (last ? GAP : RAIL), level);
    }
  };

  const draw = (
    { source, inner, children, markers }: PrintNode,
    prefix: string,
    rails: string,
    level: number,
  ): void => {
    lines.push(prefix + source.body);
    if (form === "simplified") {
      for (const node of [...inner, ...children]) draw(node, prefix + STEP, rails, level);
      return;
    }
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

  draw(tree, indent, indent, 0);
  return lines.join("\n");
}
