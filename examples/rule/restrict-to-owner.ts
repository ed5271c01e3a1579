import { and, compare, defineRule, parameter } from "rowless/rules";

const restrictToOwner = defineRule({
  name: "restrict-to-owner",
  summary: "Read only the rows whose owner is :me.",
  phase: "simplify",
  on: ["Scan"],
  changesRows: true,
  apply(scan, { newColumn }) {
    const field = scan.table.columns.find(({ name }) => name.toLowerCase() === "owner");
    if (!field) return undefined;
    const owner = scan.columns.find(({ name }) => name === field.name) ?? newColumn(field.name, field.type);
    const isMine = compare("=", owner, parameter("me", field.type));
    return { ...scan, refine: scan.refine ? and([isMine, scan.refine]) : isMine };
  },
});

export default [restrictToOwner];
