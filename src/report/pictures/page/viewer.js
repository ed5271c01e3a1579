// The address is the page's whole state: which plan, which step, and which operator.
import { addressOf, byId, data, element, fill, setData } from "./dom.js";
import { drawOverview } from "./overview.js";
import { PlanView } from "./plan-view.js";

/** Undefined while the overview is shown. */
let view;
/** The link by which the overview was last left, where the keyboard returns. */
let overviewLink;
/** The fields of the address that moving between plans and steps leaves alone. */
let keptFields = {};

function withKeptFields(address) {
  const fields = new URLSearchParams(address.slice(1));
  for (const [name, value] of Object.entries(keptFields)) fields.set(name, value);
  return `#${fields}`;
}

function showOverview() {
  view = undefined;
  document.title = "Overview · rowless";
  byId("title").textContent = data.summary;
  for (const id of ["engine", "count"]) fill(byId(id), []);
}

function render({ scrolls = true } = {}) {
  if (!data) return;
  const address = new URLSearchParams(location.hash.slice(1));
  const named = Number(address.get("plan")) - 1;
  const position = named in data.plans ? named : data.hasOverview ? -1 : 0;
  const moves = position !== (view?.position ?? -1);
  const hadFocus = document.activeElement !== document.body;
  byId("overview").hidden = position >= 0;
  byId("plan").hidden = position < 0;
  byId("home").hidden = position < 0 || !data.hasOverview;
  byId("plans").selectedIndex = position;
  if (position < 0) showOverview();
  else {
    if (moves) view = new PlanView(position);
    const step = Number(address.get("step"));
    view.showStep(step - 1 in view.plan.steps ? step : 0);
  }
  if (moves && scrolls) scrollTo(0, 0);
  // A tree that is drawn again keeps the focus itself.
  const isLost = document.activeElement === document.body || !document.activeElement.checkVisibility();
  if (hadFocus && isLost) byId("title").focus();
  if (moves && position < 0) overviewLink?.focus({ preventScroll: true });
  if (address.has("operator")) view?.showOperator(Number(address.get("operator")));
}

/** A step replaces the address, so that Back leaves the plan and does not retrace every step. */
function goToStep(step) {
  if (!view || step < 0 || step > view.plan.steps.length) return;
  history.replaceState(null, "", withKeptFields(addressOf(view.position, step > 0 ? { step } : {})));
  render();
}

function goTo(place) {
  const address = withKeptFields(place);
  if (address !== location.hash) history.pushState(null, "", address);
  render();
}

/** Draws a page's data, in place of any earlier data. */
export function showPlans(page) {
  setData(page);
  view = undefined;
  fill(
    byId("plans"),
    data.plans.map(({ title, transitions }) => element("option", "", `${title} (${transitions.join(" → ")})`)),
  );
  fill(
    byId("unread-list"),
    data.unread.map((text) => element("li", "", text)),
  );
  byId("plans").hidden = data.plans.length === 1;
  byId("unread").hidden = data.unread.length === 0;
  if (data.hasOverview) drawOverview();
  render({ scrolls: false });
}

/** Makes these fields part of every address from now on. */
export function keepInAddress(fields, keepsPlace) {
  keptFields = fields;
  const place = new URLSearchParams(keepsPlace ? location.hash.slice(1) : "");
  if (!keepsPlace && view && data.plans.length > 1) place.set("plan", view.position + 1);
  history.replaceState(null, "", withKeptFields(`#${place}`));
}

byId("plans").addEventListener("change", ({ target }) => goTo(addressOf(target.selectedIndex)));
byId("back").addEventListener("click", () => goToStep(view.step - 1));
byId("next").addEventListener("click", () => goToStep(view.step + 1));
byId("slider").addEventListener("input", ({ target }) => goToStep(target.valueAsNumber));
byId("search").addEventListener("input", ({ target }) => view.find(target.value, true));
byId("search").addEventListener("keydown", ({ key, target }) => key === "Enter" && view.find(target.value, false));
document.addEventListener("keydown", ({ key, target, altKey, metaKey }) => {
  if (!view || altKey || metaKey || target.matches("input, select, textarea")) return;
  if (key === "ArrowLeft") goToStep(view.step - 1);
  if (key === "ArrowRight") goToStep(view.step + 1);
});
document.addEventListener("click", (event) => {
  const address = event.target.closest("a")?.hash;
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (byId("overview").contains(event.target)) overviewLink = event.target.closest("a");
  goTo(address);
});
addEventListener("popstate", () => render());
