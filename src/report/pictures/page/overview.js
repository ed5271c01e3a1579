import { addressOf, byId, data, element, fill, link, plural } from "./dom.js";

const MAX_OPERATOR_LINKS = 20;

function placeItem([plan, operators]) {
  const { title, labels, before, listedSide } = data.plans[plan];
  const nameAt = (operator) => (listedSide === "before" ? labels[before[operator]][0] : `operator ${operator + 1}`);
  const links = operators
    .slice(0, MAX_OPERATOR_LINKS)
    .flatMap((operator) => [" ", link(addressOf(plan, { operator }), nameAt(operator))]);
  const rest = operators.length > MAX_OPERATOR_LINKS ? " …" : "";
  return element("li", "", link(addressOf(plan, { operator: operators[0] }), title), ":", ...links, rest);
}

function causeItem({ subject, reason, remedy, next, cost, places }, rank) {
  const list = element("ul", "");
  fill(list, places.map(placeItem));
  const details = element("details", "", element("summary", "", `in ${plural(places.length, "plan")}`), list);
  details.open = rank === 0 && places.length <= 10;
  return element(
    "li",
    "",
    element("p", "", element("b", "", subject), " ", element("span", "figures", cost)),
    element("p", reason ? "reason" : "figures", reason ?? "The input gives no reason."),
    remedy ? element("p", "remedy", `Remedy: ${remedy}`) : "",
    next ? element("p", "", `Next: ${next}`) : "",
    details,
  );
}

export function drawOverview() {
  const causes = data.causes.map(causeItem);
  fill(byId("causes"), causes.length > 0 ? causes : [element("li", "", "No cause of fallbacks was found.")]);
  fill(
    byId("caveats"),
    data.caveats.map((text) => element("li", "figures", text)),
  );
  byId("ranking-title").textContent = data.rankingTitle;
  const jobs = new Map(data.jobs);
  const others = [...data.plans.entries()]
    .filter(([position]) => !jobs.has(position))
    .sort(([, a], [, b]) => a.standing - b.standing || b.transitions[0] - a.transitions[0]);
  const worstFirst = data.jobs.map(([position]) => [position, data.plans[position]]).concat(others);
  const items = worstFirst.map(([position, { title, share, transitions }]) =>
    element(
      "li",
      "",
      link(addressOf(position), title),
      " ",
      element(
        "span",
        "figures",
        [...(jobs.get(position) ?? []), share, plural(transitions[0], "transition")].join(", "),
      ),
    ),
  );
  fill(byId("ranking"), items);
}
