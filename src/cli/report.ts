import { RowlessError } from "../common/errors.ts";
import type { Compiled } from "../report/compiled.ts";
import { buildFallbackReport } from "../report/fallbacks/report.ts";
import { reportMarkdown, reportText } from "../report/fallbacks/text.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { screenFor, writeJson, writeVerbatim } from "./terminal.ts";

interface ReportFlags extends InputFlags {
  readonly format: "text" | "json" | "markdown" | "html";
}

export async function report(paths: readonly string[], flags: ReportFlags): Promise<void> {
  const all: Compiled[] = [];
  const unread = await compileEach(
    paths,
    flags,
    ({ source, plans }) => {
      all.push({ source: { ...source, text: "" }, plans });
    },
    { reasonsAlone: true },
  );
  if (all.length === 0) return;
  const plans = all.flatMap((compiled) => compiled.plans);
  if (plans.length === 0) throw new RowlessError("usage", "there is nothing to report on: the input holds no plan");
  switch (flags.format) {
    case "text":
      process.stdout.write(reportText(buildFallbackReport(all), screenFor(process.stdout)));
      break;
    case "json":
      writeJson(buildFallbackReport(all));
      break;
    case "markdown":
      process.stdout.write(reportMarkdown(buildFallbackReport(all)));
      break;
    case "html":
      writeVerbatim((await import("../report/pictures/index.ts")).htmlOf(all, { unread, opensOnCauses: true }));
      break;
  }
}
