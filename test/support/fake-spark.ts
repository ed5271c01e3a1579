/** A gRPC server on loopback that speaks just enough of Spark Connect, and notes what it is asked. */
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { Int32, Table, tableToIPC, vectorFromArray } from "apache-arrow";
import { MESSAGES } from "../../src/backends/spark/connect/protocol.ts";

export const batchOf = (...values: number[]) => ({
  rowCount: values.length,
  data: tableToIPC(new Table({ c0: vectorFromArray(values, new Int32()) })),
});

const servers: Server[] = [];

/** A test that fails leaves its server open, which would keep the process alive. */
export function stopAll(): void {
  for (const server of servers) server.forceShutdown();
}

/** As Spark does for a client that can reattach, it numbers the responses of a stream, and marks its end. */
function numbered(call): void {
  const [write, end] = [call.write.bind(call), call.end.bind(call)];
  let count = 0;
  call.write = (response, done) =>
    write({ responseId: `${++count}`, serverSideSessionId: "server", ...response }, done);
  call.end = () => {
    call.write({ resultComplete: {} });
    end();
  };
}

const STREAMS = ["ExecutePlan", "ReattachExecute"];

/** `onQuery` answers each SQL query. `onCall` may answer any other call itself, and then returns true. */
export async function fakeSpark({
  onQuery = (call) => call.end(),
  onReattach = (call) => call.end(),
  onCall = (_call, _reply) => false,
  credentials = ServerCredentials.createInsecure(),
}) {
  const [server, seen] = [new Server(), []];
  servers.push(server);
  for (const method of [...STREAMS, "ReleaseExecute", "AnalyzePlan", "Config", "Interrupt", "ReleaseSession"]) {
    const request = MESSAGES.lookupType(`${method}Request`);
    const response = MESSAGES.lookupType(`${STREAMS.includes(method) ? "ExecutePlan" : method}Response`);
    const handle = (call, reply): void => {
      seen.push({ method, ...call.request, headers: call.metadata.getMap() });
      if (STREAMS.includes(method)) numbered(call);
      if (method === "ReattachExecute") onReattach(call);
      else if (method === "ExecutePlan") call.request.plan.root?.sql ? onQuery(call) : call.end();
      else if (!onCall(call, reply)) reply(null, { serverSideSessionId: "server" });
    };
    server.register(
      `/spark.connect.SparkConnectService/${method}`,
      handle,
      (message) => Buffer.from(response.encode(response.fromObject(message)).finish()),
      (bytes) => request.toObject(request.decode(bytes)),
      STREAMS.includes(method) ? "serverStream" : "unary",
    );
  }
  const port = await new Promise((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
  );
  return { engine: `sc://127.0.0.1:${port}`, port, seen, stop: () => server.forceShutdown() };
}
