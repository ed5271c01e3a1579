// Draws the plans that page-data.ts describes. Their text reaches the document only as text nodes.
const byId = (id) => document.getElementById(id);
const plans = JSON.parse(byId("data").textContent);
let plan = plans[0];
/** Step 0 is the whole rewrite. */
let step = 0;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function fill(id, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  byId(id).replaceChildren(fragment);
}

/** The lines after the edits, and the positions that changed on each side. */
function edited(before, edits) {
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
function outline(lines) {
  const depths = [];
  const ends = [];
  const open = [];
  for (const [i, label] of lines.entries()) {
    depths.push(open.length);
    open.push({ at: i, left: plan.labels[label][4] });
    while (open.at(-1)?.left === 0) {
      ends[open.pop().at] = i + 1;
      if (open.length > 0) open.at(-1).left--;
    }
  }
  return { depths, ends };
}

function drawTree(id, lines, changed, change, causes = {}) {
  const { depths, ends } = outline(lines);
  const folded = new Set();
  const toggle = (i, button) => {
    if (!folded.delete(i)) folded.add(i);
    button.ariaExpanded = String(!folded.has(i));
    rows[i].dataset.folded = folded.has(i) ? `${ends[i] - i - 1} folded` : "";
    let hiddenUntil = 0;
    for (let j = i; j < ends[i]; j++) {
      rows[j].hidden = j < hiddenUntil;
      if (folded.has(j)) hiddenUntil = Math.max(hiddenUntil, ends[j]);
    }
  };
  const rows = lines.map((label, i) => {
    const [op, detail, layout, tone, inputs] = plan.labels[label];
    const row = element("div", `row ${tone} ${changed.has(i) ? change : ""}`);
    row.style.setProperty("--depth", depths[i]);
    const handle = element(inputs > 0 ? "button" : "span", "handle");
    if (inputs > 0) {
      Object.assign(handle, { ariaExpanded: "true", ariaLabel: `Inputs of ${op}` });
      handle.addEventListener("click", () => toggle(i, handle));
    }
    const text = element("div", "text");
    text.append(Object.assign(element("b", "op", op), { title: `gives ${layout}` }), " ", detail);
    if (causes[i]) text.append(element("div", "cause", causes[i]));
    row.append(handle, text);
    return row;
  });
  const deepest = depths.reduce((a, b) => Math.max(a, b), 1);
  byId(id).style.setProperty("--indent", `min(14px, ${45 / deepest}cqw)`);
  fill(id, rows);
}

const counted = ([text, count]) => (count > 1 ? `${text} ×${count}` : text);

function showStep(wanted) {
  const { steps, causes } = plan;
  step = wanted;
  const earlier = steps.slice(0, Math.max(0, step - 1));
  const before = earlier.reduce((lines, { edits }) => edited(lines, edits).lines, plan.before);
  const { lines, removed, added } = edited(before, (steps[step - 1] ?? plan).edits);
  drawTree("before", before, removed, "removed", step <= 1 ? causes[0] : {});
  drawTree("after", lines, added, "added", step === 0 || step === steps.length ? causes[1] : {});

  const whole = steps.length > 0 ? `All steps (${steps.length})` : "No rule fired";
  byId("step").textContent =
    step === 0 ? whole : `Step ${step} of ${steps.length}: ${steps[step - 1].rules.map(counted).join(", ")}`;
  byId("back").disabled = step === 0;
  byId("next").disabled = step === steps.length;
  Object.assign(byId("slider"), { max: steps.length, value: step, disabled: steps.length === 0 });
  if (step === 0) return;
  for (const row of [".removed", ".added"]) document.querySelector(row)?.scrollIntoView({ block: "nearest" });
}

function goTo(wanted) {
  if (wanted >= 0 && wanted <= plan.steps.length) showStep(wanted);
}

function section([heading, entries]) {
  const box = element("section", "");
  const list = element("ul", "");
  for (const entry of entries) list.append(element("li", "", counted(entry)));
  box.append(element("h2", "", heading), list);
  return box;
}

function showPlan(chosen) {
  plan = chosen;
  const [from, to] = plan.transitions;
  document.title = `${plan.title} · rowless`;
  byId("title").textContent = plan.title;
  byId("engine").textContent = plan.engine === "rowless" ? "rowless explain" : `rowless explain · ${plan.engine}`;
  fill("count", ["transitions ", element("b", to < from ? "fewer" : "", `${from} → ${to}`)]);
  const legend = new Map(plan.labels.map(([, , layout, tone]) => [tone === "transition" ? tone : layout, tone]));
  fill(
    "legend",
    [...legend].sort().map(([name, tone]) => element("li", `op ${tone}`, name)),
  );
  fill("sections", plan.sections.filter(([, entries]) => entries.length > 0).map(section));
  showStep(0);
}

fill(
  "plans",
  plans.map(({ title, transitions }) => element("option", "", `${title} (${transitions.join(" → ")})`)),
);
byId("plans").hidden = plans.length === 1;
byId("plans").addEventListener("change", ({ target }) => showPlan(plans[target.selectedIndex]));
byId("back").addEventListener("click", () => goTo(step - 1));
byId("next").addEventListener("click", () => goTo(step + 1));
byId("slider").addEventListener("input", ({ target }) => goTo(target.valueAsNumber));
document.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  if (altKey || metaKey || target.matches("input, select")) return;
  if (key === "ArrowLeft") goTo(step - 1);
  if (key === "ArrowRight") goTo(step + 1);
});
showPlan(plan);
