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

function causeItem({ subject, reason, remedy, cost, places }, rank) {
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
    details,
  );
}

export function drawOverview() {
  const causes = data.causes.map(causeItem);
  fill(byId("causes"), causes.length > 0 ? causes : [element("li", "", "Nothing fell back.")]);
  const worstFirst = [...data.plans.entries()].sort(
    ([, a], [, b]) => a.standing - b.standing || b.transitions[0] - a.transitions[0],
  );
  const items = worstFirst.map(([position, { title, share, transitions }]) =>
    element(
      "li",
      "",
      link(addressOf(position), title),
      " ",
      element("span", "figures", `${share}, ${plural(transitions[0], "transition")}`),
    ),
  );
  fill(byId("ranking"), items);
}
