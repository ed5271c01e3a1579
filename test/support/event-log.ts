/** Event logs for tests, in Spark's form. */
const SQL = "org.apache.spark.sql.execution.ui.SparkListener";

/** A node of `sparkPlanInfo`. `rows` is the id of its accumulator of output rows. */
export const operator = (simpleString: string, rows?: number, ...children: object[]) => ({
  nodeName: simpleString.split(" ")[0],
  simpleString,
  children,
  metrics: rows === undefined ? [] : [{ name: "number of output rows", accumulatorId: rows, metricType: "sum" }],
});

export const started = (executionId: number, sparkPlanInfo: object, more = {}) => ({
  Event: `${SQL}SQLExecutionStart`,
  executionId,
  description: `query ${executionId}`,
  physicalPlanDescription: "",
  sparkPlanInfo,
  ...more,
});

export const updated = (executionId: number, sparkPlanInfo: object) => ({
  Event: `${SQL}SQLAdaptiveExecutionUpdate`,
  executionId,
  sparkPlanInfo,
});

export const job = (execution: number, ...stages: number[]) => ({
  Event: "SparkListenerJobStart",
  "Stage IDs": stages,
  Properties: { "spark.sql.execution.id": `${execution}` },
});

export const stage = (id: number, totals: Record<number, number>) => ({
  Event: "SparkListenerStageCompleted",
  "Stage Info": {
    "Stage ID": id,
    Accumulables: Object.entries(totals).map(([ID, value]) => ({
      ID: +ID,
      Name: "number of output rows",
      Value: `${value}`,
    })),
  },
});

export const task = (stageId: number, ID: number, update: number, Reason = "Success") => ({
  Event: "SparkListenerTaskEnd",
  "Stage ID": stageId,
  "Task End Reason": { Reason },
  "Task Info": { Accumulables: [{ ID, Name: "number of output rows", Update: `${update}` }] },
});

export const logOf = (...events: object[]): string => events.map((event) => `${JSON.stringify(event)}\n`).join("");

/** A projection that fell back between two of Gluten's transitions, whose accumulators are `id` and the next. */
export const sandwich = (id: number, expression = "shout(name#1)") =>
  operator(
    "SortExecTransformer [s#9 ASC]",
    undefined,
    operator(
      "RowToVeloxColumnar",
      id,
      operator(
        `Project [${expression} AS s#9]`,
        undefined,
        operator("VeloxColumnarToRow", id + 1, operator("FileScanTransformer parquet t[name#1]")),
      ),
    ),
  );
