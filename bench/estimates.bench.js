// How far the estimated rows are from the true ones. The q-error is the larger of the two over the smaller.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { printTable } from "./harness.js";
import { sqlString, tpcSuite } from "./tpc.js";

const COMMAND = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
const KINDS = { Joins: ["Join"], Groups: ["Aggregate", "GroupingSets"], Scans: ["Scan"] };

const operatorsOf = (node) => [node, ...node.children.flatMap(operatorsOf)];

/** Every operator of every query's plan. Masks from joins' keys are off, so that each operator gives all of its rows. */
function analyzed({ tables, queries }) {
  const declarations = Object.entries(tables).map(
    ([name, path]) => `CREATE TABLE ${name} USING parquet LOCATION ${sqlString(path)}`,
  );
  const input = [...declarations, ...Object.values(queries).map((text) => text.replace(/;\s*$/, ""))].join(";\n");
  const flags = ["--analyze", "--format", "json", "--disable", "mask-scans-by-join-keys"];
  const output = execFileSync(process.execPath, [COMMAND, "explain", "-", ...flags], { input, maxBuffer: 2 ** 28 });
  return JSON.parse(output).plans.flatMap(({ after }) => operatorsOf(after));
}

function qErrorOf({ estimate, analysis }) {
  const ratio = Math.max(1, estimate) / Math.max(1, analysis.rows);
  return Math.max(ratio, 1 / ratio);
}

export function run() {
  const rows = [];
  for (const [name, suite] of Object.entries({ "TPC-DS": "tpcds", "TPC-H": "tpch" })) {
    const operators = analyzed(tpcSuite(suite, 0.1)).filter((node) => node.analysis && node.estimate !== undefined);
    for (const [kind, ops] of Object.entries(KINDS)) {
      const errors = operators
        .filter(({ op }) => ops.includes(op))
        .map(qErrorOf)
        .sort((a, b) => a - b);
      const at = (share) => errors[Math.floor(share * (errors.length - 1))].toFixed(1);
      rows.push({
        Operators: `${name}, ${kind}`,
        Count: String(errors.length),
        Median: at(0.5),
        "90th percentile": at(0.9),
      });
    }
  }
  printTable("The q-error of estimates at scale 0.1", rows);
}
