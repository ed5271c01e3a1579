import { addressOf, byId, data, element, fill, link } from "./dom.js";
import { edited } from "./edits.js";
import { Tree } from "./tree.js";

const withCount = ([text, count]) => (count > 1 ? `${text} ×${count}` : text);

/** One plan, at one step of its rewrite. Step 0 is the whole rewrite. */
export class PlanView {
  step = -1;
  #folded = { before: new Set(), after: new Set() };
  #trees = {};
  /** The position of the current match, and -1 until a search has gone to one in this drawing. */
  #match = -1;

  constructor(position) {
    this.position = position;
    this.plan = data.plans[position];
    const { title, engine, transitions, share, labels, sections, steps } = this.plan;
    const [from, to] = transitions;
    document.title = `${title} · rowless`;
    byId("title").textContent = title;
    byId("engine").textContent = engine === "rowless" ? share : `${engine} · ${share}`;
    fill(byId("count"), ["transitions ", element("b", to < from ? "fewer" : "", `${from} → ${to}`)]);
    const legend = new Map(labels.map(([, , layout, tone]) => [tone === "transition" ? tone : layout, tone]));
    fill(
      byId("legend"),
      [...legend].sort().map(([name, tone]) => element("li", `op ${tone}`, name)),
    );
    fill(byId("sections"), sections.filter(([, entries]) => entries.length > 0).map(PlanView.#section));
    byId("after-pane").hidden = steps.length === 0;
    byId("before-title").textContent = steps.length === 0 ? "Plan" : "Before";
    this.#listLandmarks();
  }

  static #section([heading, entries]) {
    const list = element("ul", "");
    fill(
      list,
      entries.map((entry) => element("li", "", withCount(entry))),
    );
    return element("section", "", element("h2", "", heading), list);
  }

  #listLandmarks() {
    const { labels, before, edits, remarks, listedSide } = this.plan;
    const lines = listedSide === "before" ? before : edited(before, edits).lines;
    const items = Object.entries(remarks[listedSide === "before" ? 0 : 1]).flatMap(([operator, { cause, listed }]) => {
      if (cause === undefined && listed === undefined) return [];
      const [op, , , tone] = labels[lines[operator]];
      const name = link(addressOf(this.position, { operator }), element("b", "op", op));
      return [element("li", tone, name, " ", cause ?? listed)];
    });
    fill(byId("landmark-list"), items);
    byId("landmarks").hidden = items.length === 0;
  }

  showStep(step) {
    if (step === this.step) return;
    this.step = step;
    const { steps, remarks, labels } = this.plan;
    const earlier = steps.slice(0, Math.max(0, step - 1));
    const before = earlier.reduce((lines, { edits }) => edited(lines, edits).lines, this.plan.before);
    const { lines, removed, added } = edited(before, (steps[step - 1] ?? this.plan).edits);
    const draw = (side, parts) => new Tree(byId(side), { labels, folded: this.#folded[side], ...parts });
    const isLast = step === 0 || step === steps.length;
    this.#trees = {
      before: draw("before", {
        lines: before,
        changed: removed,
        change: "removed",
        remarks: step <= 1 ? remarks[0] : {},
      }),
    };
    if (steps.length === 0) fill(byId("after"), []);
    else
      this.#trees.after = draw("after", { lines, changed: added, change: "added", remarks: isLast ? remarks[1] : {} });

    const whole = steps.length > 0 ? `All steps (${steps.length})` : "No rule fired";
    const rules = steps[step - 1]?.rules.map(withCount).join(", ");
    byId("step").textContent = step === 0 ? whole : `Step ${step} of ${steps.length}: ${rules}`;
    // A button that is disabled outright would drop the keyboard's focus.
    byId("back").ariaDisabled = String(step === 0);
    byId("next").ariaDisabled = String(step === steps.length);
    Object.assign(byId("slider"), { max: steps.length, value: step, disabled: steps.length === 0 });
    for (const tree of Object.values(this.#trees)) {
      if (step === 0) tree.container.scrollTop = 0;
      else tree.showChange();
    }
    this.#match = -1;
    this.#countMatches(byId("search").value, 0);
  }

  showOperator(position) {
    const tree = this.#trees[this.plan.listedSide] ?? this.#trees.before;
    if (!(position in tree.rows)) return;
    const row = tree.reveal(position);
    // The keyboard stays in the list, so that Tab goes on to the next entry.
    if (!byId("landmark-list").contains(document.activeElement)) row.focus({ preventScroll: true });
  }

  /** Shows how many lines of this drawing hold the text, and returns the match at `position`, counted round. */
  #countMatches(text, position) {
    const trees = text === "" ? [] : Object.values(this.#trees);
    const matches = trees.flatMap((tree) => tree.matching(text.toLowerCase()).map((i) => [tree, i]));
    const at = position % matches.length;
    byId("found").textContent = text === "" ? "" : matches.length === 0 ? "no match" : `${at + 1} of ${matches.length}`;
    return matches[at];
  }

  /** Goes to the next operator that holds the text. */
  find(text, isNew) {
    this.#match = isNew ? 0 : this.#match + 1;
    const [tree, i] = this.#countMatches(text, this.#match) ?? [];
    if (!tree) return;
    const row = tree.reveal(i);
    if (!row.textContent.toLowerCase().includes(text.toLowerCase())) row.querySelector(".opener")?.click();
  }
}
