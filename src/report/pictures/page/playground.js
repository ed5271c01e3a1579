// Compiles the text as it is typed. The address holds the text and the rules that are off.
import { byId, element, fill } from "./dom.js";
import { clearMark, markAt, moveCaretTo, textArea } from "./editor.js";
import { keepInAddress, showPlans } from "./viewer.js";

const { compiler, rules, examples } = JSON.parse(byId("data").textContent);
const compilerUrl = URL.createObjectURL(new Blob([compiler], { type: "text/javascript" }));

const TYPING_PAUSE_MS = 120;

/** Browsers refuse an address of a megabyte. */
const MAX_ADDRESS_LENGTH = 500_000;

let disabled = new Set();
let pause;
/** Compiling on a worker keeps the page alive, and lets a newer text stop a slow one. */
let worker;
let isCompiling = false;

function ruleItem({ name, summary }) {
  const box = Object.assign(element("input", ""), { type: "checkbox", name });
  box.addEventListener("change", () => {
    if (box.checked) disabled.delete(name);
    else disabled.add(name);
    compile();
  });
  const item = element("li", "", Object.assign(element("label", "", box, name), { title: summary }));
  return { name, box, item };
}

const ruleItems = rules.map(ruleItem);

function drawRules(fired) {
  for (const { name, box, item } of ruleItems) {
    box.checked = !disabled.has(name);
    item.className = fired.includes(name) ? "fired" : "";
  }
  // The list keeps its order while it is in use, so that no box moves from under the pointer.
  if (byId("rules").matches(":hover, :focus-within") && byId("rules").hasChildNodes()) return;
  const rank = ({ name }) => (fired.includes(name) || disabled.has(name) ? 0 : 1);
  fill(
    byId("rules"),
    ruleItems.toSorted((a, b) => rank(a) - rank(b)).map(({ item }) => item),
  );
}

function errorLines({ message, hint, location }) {
  const line = element("p", "cause", message);
  if (location) {
    const place = Object.assign(element("button", "", `Line ${location.line}, column ${location.column}`), {
      id: "place",
    });
    place.addEventListener("click", () => moveCaretTo(location));
    line.prepend(place, ": ");
    markAt(location);
  }
  return hint ? [line, element("p", "figures", `Hint: ${hint}`)] : [line];
}

const addressFields = () => ({ text: textArea.value, ...(disabled.size > 0 && { off: [...disabled].join(",") }) });
const fitsInAddress = () => String(new URLSearchParams(addressFields())).length <= MAX_ADDRESS_LENGTH;

/** After an error, the last plans stay in sight, dimmed. */
function showOutcome({ page, fired = [], warnings = [], error }) {
  isCompiling = false;
  const isEmpty = page?.plans.length === 0;
  const remarks = [
    ...warnings,
    ...(isEmpty ? ["The text has no query, insert or plan."] : []),
    ...(fitsInAddress() ? [] : ["The text is too long for the address, so a link will not hold it."]),
  ];
  fill(byId("messages"), [...(error ? errorLines(error) : []), ...remarks.map((text) => element("p", "reason", text))]);
  textArea.ariaInvalid = String(Boolean(error));
  byId("result").inert = Boolean(error);
  if (page) byId("result").hidden = isEmpty;
  if (page && !isEmpty) showPlans(page);
  drawRules(fired);
  byId("result").ariaBusy = "false";
}

function stopCompiling() {
  clearTimeout(pause);
  clearMark();
  byId("result").ariaBusy = "true";
  if (!isCompiling) return;
  worker.onmessage = null;
  worker.terminate();
  worker = undefined;
  isCompiling = false;
}

/** The plan and the step in the address stay only if it has just been opened. */
function compile({ isFromAddress = false } = {}) {
  stopCompiling();
  keepInAddress(fitsInAddress() ? addressFields() : {}, isFromAddress);
  for (const [i, { text }] of examples.entries())
    byId("examples").children[i].ariaPressed = String(text === textArea.value);
  worker ??= Object.assign(new Worker(compilerUrl), {
    onmessage: ({ data: outcome }) => showOutcome(outcome),
    onerror: ({ message }) => showOutcome({ error: { message: message ?? "The compiler could not start." } }),
  });
  isCompiling = true;
  worker.postMessage({ text: textArea.value, disable: [...disabled] });
}

function openAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const text = address.get("text") ?? (worker ? textArea.value : examples[0].text);
  const off =
    address
      .get("off")
      ?.split(",")
      .filter((name) => rules.some((rule) => rule.name === name)) ?? [];
  if (worker && text === textArea.value && String(off) === String([...disabled])) return;
  textArea.value = text;
  disabled = new Set(off);
  compile({ isFromAddress: true });
}

function exampleButton({ title, text }) {
  const button = element("button", "", title);
  button.addEventListener("click", () => {
    // Back returns to the text that the example replaces.
    history.pushState(null, "", "#");
    textArea.value = text;
    disabled = new Set();
    compile();
  });
  return button;
}

fill(byId("examples"), examples.map(exampleButton));
textArea.addEventListener("input", () => {
  stopCompiling();
  pause = setTimeout(compile, TYPING_PAUSE_MS);
});
addEventListener("popstate", openAddress);
openAddress();
