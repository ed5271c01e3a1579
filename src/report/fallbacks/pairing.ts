/** Which plan of an old run each plan of a new run is compared with. File names and execution ids differ between runs. */
import { operatorsOf } from "../../plan/tree.ts";
import type { CompiledPlan } from "../compiled.ts";

/** The plans of one file or log. */
export interface PlanFile {
  /** Its path inside the folder that holds it. */
  readonly name: string;
  readonly plans: readonly CompiledPlan[];
}

/** Items with equal keys are paired in order. An item whose key is undefined is not paired. */
type KeyOf<Item> = (item: Item) => string | undefined;

function groupedBy<Item>(items: Iterable<Item>, keyOf: KeyOf<Item>): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key === undefined) continue;
    const group = groups.get(key) ?? [];
    group.push(item);
    groups.set(key, group);
  }
  return groups;
}

/** Each key function pairs the items that earlier ones left unpaired. Gives the old item of each new one that was paired. */
function pairedBy<Item>(old: readonly Item[], current: readonly Item[], keys: readonly KeyOf<Item>[]): Map<Item, Item> {
  const pairs = new Map<Item, Item>();
  const unpaired = new Set(old);
  for (const keyOf of keys) {
    const candidates = groupedBy(unpaired, keyOf);
    const waiting = current.filter((item) => !pairs.has(item));
    for (const [key, items] of groupedBy(waiting, keyOf))
      for (const [i, match] of (candidates.get(key) ?? []).slice(0, items.length).entries()) {
        pairs.set(items[i], match);
        unpaired.delete(match);
      }
  }
  return pairs;
}

const RUN_SPECIFIC = new RegExp(
  [
    /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/, // a UUID
    /\d{4}-\d\d-\d\d(?:[T _]\d\d[:-]\d\d(?:[:-]\d\d)?(?:\.\d+)?)?/, // a date or a time
    /(?<![a-z\d])(?=[a-f]{0,40}\d)[\da-f]{7,}(?![a-z\d])/, // a hash
    /\d{5,}(?:[-_]\d+)*/, // a long number, such as an application's id
    /(?<=:)\d+/, // a call site's line
    /(?<=(?<![a-z])(?:run|id|batch|attempt|ipykernel|ipython-input)[ _=:#-]{1,3})\d+/, // a counter
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

/** Masks line numbers and run ids. Other small numbers stay, since they tell `query 7` from `query 8`. */
const maskRunSpecificText = (text: string): string => text.replace(RUN_SPECIFIC, "_");

const descriptionOf = ({ execution }: CompiledPlan): string => execution?.description ?? "";
const maskedDescriptionOf = (plan: CompiledPlan): string => maskRunSpecificText(descriptionOf(plan));

const applicationOf = ({ plans: [first] }: PlanFile): string | undefined =>
  first?.execution && (first.application ?? "");

/** The key of a log, made from its application's name. Other files have none. */
const logKey =
  (keyOf: (application: string, log: PlanFile) => unknown): KeyOf<PlanFile> =>
  (file) => {
    const application = applicationOf(file);
    return application === undefined ? undefined : JSON.stringify(keyOf(application, file));
  };

const descriptionsIn = ({ plans }: PlanFile): string[] => [...new Set(plans.map(maskedDescriptionOf))].sort();
const maskedApplicationOf = logKey(maskRunSpecificText);

/** Several jobs may share a name, such as `pyspark-shell`, so their paths and their executions are tried before their order. */
const FILE_KEYS: readonly KeyOf<PlanFile>[] = [
  logKey((application, { name }) => [application, name]),
  logKey((application, log) => [application, descriptionsIn(log)]),
  logKey((application, log) => [maskRunSpecificText(application), descriptionsIn(log)]),
  logKey((application) => application),
  maskedApplicationOf,
  ({ name }) => name,
];

/** The old log of the same application that shares the most descriptions with `log`, if it shares any. */
function findEarlierRun(log: PlanFile, old: readonly PlanFile[]): PlanFile | undefined {
  const application = maskedApplicationOf(log);
  if (application === undefined) return undefined;
  const descriptions = new Set(descriptionsIn(log));
  return old
    .filter((file) => maskedApplicationOf(file) === application)
    .map((file) => ({ file, shared: descriptionsIn(file).filter((each) => descriptions.has(each)).length }))
    .filter(({ shared }) => shared > 0)
    .sort((a, b) => b.shared - a.shared)[0]?.file;
}

/** Gives the old file of each new one that has any. A folder may hold several runs of one job, and each is compared. */
export function pairFiles(old: readonly PlanFile[], current: readonly PlanFile[]): Map<PlanFile, PlanFile> {
  const pairs = pairedBy(old, current, FILE_KEYS);
  for (const file of current) {
    const match = pairs.get(file) ?? findEarlierRun(file, old);
    if (match) pairs.set(file, match);
  }
  return pairs;
}

/** The names of the columns in an engine's plan. They stay the same when its operators fall back. */
const planColumnNames = ({ trace }: CompiledPlan): Set<string> =>
  new Set(
    operatorsOf(trace.before).flatMap((node) => (node.kind === "Foreign" && node.args.match(/\b\w+(?=#\d)/g)) || []),
  );

/** Pairs plans that have one masked description. */
function pairAlike(old: readonly CompiledPlan[], current: readonly CompiledPlan[]): Map<CompiledPlan, CompiledPlan> {
  const keys: KeyOf<CompiledPlan>[] = [() => ""];
  // Line numbers count only if none has moved: after a line is inserted, one call may have another's old number.
  const exact = pairedBy(old, current, [descriptionOf]);
  if (exact.size === Math.min(old.length, current.length)) keys.unshift(descriptionOf);
  // By order alone, a plan that was inserted would take the place of the one after it.
  if (old.length !== current.length) {
    const columnsKey = (plan: CompiledPlan): string => [...planColumnNames(plan)].sort().join();
    keys.unshift(...keys.map((keyOf) => (plan: CompiledPlan) => `${columnsKey(plan)} ${keyOf(plan)}`));
  }
  return pairedBy(old, current, keys);
}

/** Gives a test of whether another plan may be the same query as `plan`, under another description. */
function resemblanceTo(plan: CompiledPlan): (other: CompiledPlan, otherColumns: Set<string>) => boolean {
  const columns = [...planColumnNames(plan)];
  return (other, otherColumns) =>
    (plan.exemption === "reads no data") === (other.exemption === "reads no data") &&
    (columns.length === 0 || otherColumns.size === 0 || columns.some((name) => otherColumns.has(name)));
}

/** Gives the old plan of each new one that has any: by description, and then by order. */
export function pairPlans(
  old: readonly CompiledPlan[],
  current: readonly CompiledPlan[],
): Map<CompiledPlan, CompiledPlan> {
  const candidates = groupedBy(old, maskedDescriptionOf);
  const pairs = new Map(
    [...groupedBy(current, maskedDescriptionOf)].flatMap(([key, plans]) => [
      ...pairAlike(candidates.get(key) ?? [], plans),
    ]),
  );
  const taken = new Set(pairs.values());
  const unpaired = old.filter((plan) => !taken.has(plan)).map((plan) => [plan, planColumnNames(plan)] as const);
  for (const plan of current.filter((each) => !pairs.has(each))) {
    const resembles = resemblanceTo(plan);
    const at = unpaired.findIndex(([other, columns]) => resembles(other, columns));
    if (at >= 0) pairs.set(plan, unpaired.splice(at, 1)[0][0]);
  }
  return pairs;
}
