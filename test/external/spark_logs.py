"""Writes an event log in each of Spark's codecs, of a query that reads 1,000 rows of Parquet."""
import os
import sys

from pyspark.sql import SparkSession

folder = sys.argv[1]
table = os.path.join(folder, "table")
for codec in ["plain", "zstd", "lz4", "snappy", "lzf"]:
    logs = os.path.join(folder, codec)
    os.mkdir(logs)
    settings = {
        "spark.ui.enabled": False,
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": os.path.join(folder, "warehouse"),
        "spark.eventLog.enabled": True,
        "spark.eventLog.dir": logs,
        "spark.eventLog.compress": codec != "plain",
        "spark.eventLog.compression.codec": "zstd" if codec == "plain" else codec,
        "spark.eventLog.rolling.enabled": codec == "zstd",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    if not os.path.exists(table):
        spark.range(1000).write.parquet(table)
    spark.read.parquet(table).selectExpr("id % 3 AS k").groupBy("k").count().collect()
    spark.stop()
