/** Launches the Chromium and the Firefox that are on PATH. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, firefox } from "playwright-core";
import * as assert from "uvu/assert";

function onPath(program: string): string {
  const path = (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
  assert.ok(path, `${program} is not on PATH`);
  return path;
}

export const BROWSERS: Record<string, () => Promise<Browser>> = {
  Chromium: () => chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu", "--disable-quic"] }),
  Firefox: () =>
    firefox.launch({
      channel: "moz-firefox",
      executablePath: onPath("firefox-esr"),
      firefoxUserPrefs: { "network.dns.disabled": true },
    }),
};
