// A plan is a list of label numbers, each operator before its inputs. A step is a list of edits to it.

/** The lines after the edits, and the positions that changed on each side. */
export function edited(before, edits) {
  const lines = [];
  const removed = new Set();
  const added = new Set();
  let from = 0;
  for (const [at, count, labels] of edits) {
    while (from < at) lines.push(before[from++]);
    while (from < at + count) removed.add(from++);
    for (const label of labels) added.add(lines.push(label) - 1);
  }
  return { lines: lines.concat(before.slice(from)), removed, added };
}

/** Each line's depth, and the position just past its subtree. */
export function outline(lines, labels) {
  const depths = [];
  const ends = [];
  const open = [];
  for (const [i, label] of lines.entries()) {
    depths.push(open.length);
    open.push({ at: i, left: labels[label][4] });
    while (open.at(-1)?.left === 0) {
      ends[open.pop().at] = i + 1;
      if (open.length > 0) open.at(-1).left--;
    }
  }
  return { depths, ends };
}

/** A name for each line that stays the same from step to step: its label, and how many lines had that before it. */
export function identitiesOf(lines) {
  const counts = new Map();
  return lines.map((label) => {
    counts.set(label, (counts.get(label) ?? 0) + 1);
    return `${label}.${counts.get(label)}`;
  });
}
