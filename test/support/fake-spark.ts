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

/** `onQuery` answers each SQL query. `onCall` may answer any other call itself, and then returns true. */
export async function fakeSpark({
  onQuery = (call) => call.end(),
  onCall = (_call, _reply) => false,
  credentials = ServerCredentials.createInsecure(),
}) {
  const [server, seen] = [new Server(), []];
  servers.push(server);
  for (const method of ["ExecutePlan", "AnalyzePlan", "Config", "Interrupt", "ReleaseSession"]) {
    const [request, response] = ["Request", "Response"].map((side) => MESSAGES.lookupType(method + side));
    const handle = (call, reply): void => {
      seen.push({ method, ...call.request, headers: call.metadata.getMap() });
      if (method === "ExecutePlan") call.request.plan.root?.sql ? onQuery(call) : call.end();
      else if (!onCall(call, reply)) reply(null, { serverSideSessionId: "server" });
    };
    server.register(
      `/spark.connect.SparkConnectService/${method}`,
      handle,
      (message) => Buffer.from(response.encode(response.fromObject(message)).finish()),
      (bytes) => request.toObject(request.decode(bytes)),
      method === "ExecutePlan" ? "serverStream" : "unary",
    );
  }
  const port = await new Promise((resolve, reject) =>
    server.bindAsync("127.0.0.1:0", credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
  );
  return { engine: `sc://127.0.0.1:${port}`, port, seen, stop: () => server.forceShutdown() };
}
