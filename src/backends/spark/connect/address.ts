/** A connection string: `sc://host:port/;name=value;…`. It may hold a token, so no message ever quotes it. */

import { unescape as decodePercents } from "node:querystring";
import { RowlessError } from "../../../common/errors.ts";

export interface Address {
  /** `host:port`. */
  readonly target: string;
  readonly isSecure: boolean;
  readonly token: string | undefined;
  readonly user: string;
  /** The user agent that is sent to the server. */
  readonly userAgent: string;
  /** Options of the gRPC channel, by gRPC's names for them. */
  readonly channel: Readonly<Record<string, number>>;
  /** The parameters that have no other meaning, which Spark's clients send as headers. */
  readonly headers: ReadonlyMap<string, string>;
}

const FORM = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?\/?((?:;[^;]*)*)$/i;
const DEFAULT_PORT = "15002";

function refuse(fault: string): never {
  const hint = "write duckdb, sc://host:port, or sc://host:port/;use_ssl=true;token=TOKEN";
  throw new RowlessError("usage", `the engine's connection string ${fault}`, { hint });
}

/** Spark's name for each setting of the channel, and gRPC's. */
const CHANNEL_SETTINGS = new Map([
  ["grpc_max_message_size", "grpc.max_receive_message_length"],
  ["grpc_keepalive_time_ms", "grpc.keepalive_time_ms"],
  ["grpc_keepalive_timeout_ms", "grpc.keepalive_timeout_ms"],
  ["grpc_keepalive_without_calls", "grpc.keepalive_permit_without_calls"],
  ["grpc_keepalive_enabled", "enabled"],
]);

/** Takes the `grpc_` parameters out of the others. One that only another client knows has no effect. */
function takeChannelOptions(parameters: Map<string, string>): Record<string, number> {
  const options: Record<string, number> = {};
  for (const [name, value] of parameters) {
    if (!name.startsWith("grpc_")) continue;
    parameters.delete(name);
    const option = CHANNEL_SETTINGS.get(name);
    if (!option) continue;
    const isFlag = /_(enabled|calls)$/.test(name);
    if (!(isFlag ? /^(true|false)$/i : /^[1-9]\d{0,8}$/).test(value))
      refuse(`has a ${name} that is not ${isFlag ? "true or false" : "a positive number"}`);
    options[option] = isFlag ? Number(value.toLowerCase() === "true") : Number(value);
  }
  const { enabled, ...channel } = options;
  return enabled === 0 ? { ...channel, "grpc.keepalive_time_ms": -1 } : channel;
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
  const [token, ssl, user = "rowless", userAgent = "rowless"] = ["token", "use_ssl", "user_id", "user_agent"].map(
    (name) => {
      const value = headers.get(name);
      headers.delete(name);
      return value;
    },
  );
  const channel = takeChannelOptions(headers);
  if (ssl !== undefined && !/^(true|false)$/i.test(ssl)) refuse("has a use_ssl that is neither true nor false");
  if (headers.has("session_id")) refuse("names a session, but rowless changes settings and so needs its own");
  // A token is sent to another host only over TLS.
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/i.test(host);
  const isSecure = ssl?.toLowerCase() === "true" || (token !== undefined && !isLoopback);
  return { target: `${host}:${port}`, isSecure, token, user, userAgent, channel, headers };
}
