/** The playground's compiler. It runs on a browser's worker, and answers each text with the data of its page. */

import { asRowlessError } from "../common/errors.ts";
import { pageDataOf } from "../report/pictures/page-data.ts";
import { compileText } from "./portable.ts";

interface Request {
  readonly text: string;
  readonly disable: readonly string[];
}

declare const self: { onmessage(event: { readonly data: Request }): void; postMessage(outcome: object): void };

async function outcomeOf({ text, disable }: Request): Promise<object> {
  const warnings: string[] = [];
  try {
    const compilation = await compileText(text, { disable, onWarning: (message) => warnings.push(message) }, true);
    const fired = compilation.plans.flatMap(({ trace }) => trace.fired.map(({ rule }) => rule));
    return { page: pageDataOf([compilation], {}), fired: [...new Set(fired)], warnings };
  } catch (error) {
    const { message, hint, location } = asRowlessError(error);
    return { error: { message, hint, location }, warnings };
  }
}

self.onmessage = async ({ data }) => self.postMessage(await outcomeOf(data));
