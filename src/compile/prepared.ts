/** One text, compiled once for each shape of call: the types of its parameters, and the names of its masks. */
import { Parameters } from "../bind/expr-parameters.ts";
import { RowlessError } from "../errors.ts";
import { sameType } from "../plan/types.ts";
import { compile } from "./compile.ts";
import type { Compilation } from "./index.ts";
import type { Settings } from "./settings.ts";

const MOST_SHAPES = 16;

const shapeOf = ({ masks = [], disable, exact, probes }: Settings): string =>
  JSON.stringify([masks.map(({ table }) => table), disable, exact, probes]);

/** The new values, if the plan that was compiled for the old ones is the plan for these too. */
function rebound(old: Parameters, { params = [] }: Settings): Parameters | undefined {
  const parameters = new Parameters(Object.fromEntries(params));
  for (const [name, { type, value }] of old.values) {
    if (!parameters.has(name) || !sameType(parameters.bind(name, type, 0).type, type)) return undefined;
    if (old.counts.has(name) && parameters.values.get(name)?.value !== value) return undefined;
  }
  return old.missing.size === 0 ? parameters : undefined;
}

export class PreparedText {
  readonly #text: string;
  /** The newest first. */
  #compiled: { readonly shape: string; readonly compilation: Compilation }[] = [];

  constructor(text: string) {
    this.#text = text;
  }

  /** Throws the faults that no parameter's value could mend. */
  async check(settings: Settings): Promise<void> {
    try {
      await compile({ text: this.#text }, settings);
    } catch (error) {
      if (!(error instanceof RowlessError && error.code === "parameter")) throw error;
    }
  }

  async compile(settings: Settings): Promise<Compilation> {
    const shape = shapeOf(settings);
    for (const { shape: known, compilation } of this.#compiled) {
      const { script } = compilation;
      const parameters = known === shape && script && rebound(script.parameters, settings);
      if (parameters) return { ...compilation, settings, script: { ...script, parameters } };
    }
    const compilation = await compile({ text: this.#text }, settings);
    // Its own settings are left out, so that the first call's masks can be collected.
    this.#compiled = [
      { shape, compilation: { ...compilation, settings: {} } },
      ...this.#compiled.slice(0, MOST_SHAPES - 1),
    ];
    return compilation;
  }
}
