/** A connection string: `sc://host:port/;name=value;…`. It may hold a token, so no message ever quotes it. */
import { unescape as decodePercents } from "node:querystring";
import { RowlessError } from "../../../common/errors.ts";

export interface Address {
  /** `host:port`. */
  readonly target: string;
  readonly isSecure: boolean;
  readonly token: string | undefined;
  readonly user: string;
  /** The parameters that have no other meaning, which Spark's clients send as headers. */
  readonly headers: ReadonlyMap<string, string>;
}

const FORM = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?((?:;[^;]*)*)$/i;
const DEFAULT_PORT = "15002";

function refuse(fault: string): never {
  const hint = "write sc://host:port, or sc://host:port/;use_ssl=true;token=TOKEN";
  throw new RowlessError("usage", `the engine's connection string ${fault}`, { hint });
}

export function parseAddress(text: string): Address {
  const [, host, port = DEFAULT_PORT, rest] = FORM.exec(text.trim()) ?? refuse("is not that of Spark Connect");
  if (Number(port) < 1 || Number(port) > 65_535) refuse("has an impossible port");
  const headers = new Map<string, string>();
  for (const pair of rest.split(";").filter(Boolean)) {
    const [, name, value] = /^([\w.-]+)=(.*)$/s.exec(pair) ?? refuse("has a parameter that is not name=value");
    if (!/^[ -~]*$/.test(decodePercents(value)) || /-bin$/i.test(name))
      refuse("has a parameter that is not plain ASCII text");
    headers.set(name.toLowerCase(), decodePercents(value));
  }
  const take = (name: string): string | undefined => [headers.get(name), headers.delete(name)][0] as string | undefined;
  const [token, ssl, user = "rowless"] = ["token", "use_ssl", "user_id"].map(take);
  if (ssl !== undefined && !/^(true|false)$/i.test(ssl)) refuse("has a use_ssl that is neither true nor false");
  if (headers.has("session_id")) refuse("names a session, but rowless changes settings and so needs its own");
  // A token never leaves the machine in the clear.
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(host);
  const isSecure = ssl?.toLowerCase() === "true" || (token !== undefined && !isLoopback);
  return { target: `${host}:${port}`, isSecure, token, user, headers };
}
