/** Databricks's Photon. */
import { type Layout, ROWS, transitionGraph } from "../../../optimizer/layout/profile.ts";
import { EITHER, type EngineProfile } from "../../engine-profile.ts";
import { byPrefix, COLUMNAR, operatorTable, SPARK, SPARK_CONVERSIONS } from "../operators.ts";
import { PHOTON_MANUAL } from "../reasons/manuals.ts";

const NATIVE: Layout = "photon";

export const PHOTON: EngineProfile = {
  name: "photon",
  graph: transitionGraph([
    ...SPARK_CONVERSIONS,
    { name: "PhotonColumnarToRow", from: NATIVE, to: ROWS, cost: 10 },
    { name: "PhotonRowToColumnar", from: ROWS, to: NATIVE, cost: 10 },
    { name: "PhotonAdapter", from: COLUMNAR, to: NATIVE, cost: 10 },
    { name: null, from: NATIVE, to: COLUMNAR, cost: 0 },
  ]),
  operators: operatorTable(
    [
      [{ children: 0, gives: NATIVE }, "PhotonScan PhotonRange"],
      // Some releases put the transition to rows above this operator, and others below it.
      [{ children: 1, gives: EITHER, takes: EITHER }, "PhotonResultStage"],
      [{ gives: EITHER, takes: EITHER }, "PhotonWriteStage PhotonParquetWriter"],
    ],
    SPARK.operators,
  ),
  byConvention: byPrefix("Photon", NATIVE),
  manual: PHOTON_MANUAL,
  owns: (name) => name.startsWith("Photon"),
};
