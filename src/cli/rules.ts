import { allRules } from "../compiler/index.ts";
import { PHASES } from "../optimizer/rule.ts";
import { padToWidth, shown, widthOf, wrapLine } from "../report/screen.ts";
import type { Flags } from "./options/flags.ts";
import { settingsFromFlags } from "./options/settings.ts";
import { screenFor } from "./terminal.ts";

export async function rules(flags: Flags): Promise<void> {
  const { columns, colors } = screenFor(process.stdout);
  const all = allRules((await settingsFromFlags(flags)).rules);
  const width = all.reduce((widest, { name }) => Math.max(widest, widthOf(shown(name))), 0);
  const paragraphs = PHASES.map((phase) => [
    colors.underline(phase),
    ...all
      .filter((rule) => rule.phase === phase)
      .flatMap(({ name, summary }) =>
        wrapLine(`  ${colors.bold(padToWidth(shown(name), width))}  `, shown(summary), columns, 0),
      ),
  ]);
  process.stdout.write(paragraphs.map((lines) => `${lines.join("\n")}\n`).join("\n"));
}
