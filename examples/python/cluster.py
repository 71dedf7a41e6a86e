"""Checks a day of readings from 20 rooms on Spark: spark-submit cluster.py"""

from pathlib import Path

import infuse
import infuse.spark
from pyspark.sql import SparkSession


def main(spark: SparkSession) -> None:
    rules = infuse.Rules.load(Path(__file__).with_name("rooms.rules"))
    print(infuse.spark.explain(rules))
    readings = spark.range(20 * 144).selectExpr(
        "id", "timestamp_seconds(1775174400 + id * 30) AS at", "concat('room ', id % 20) AS room", "IF(id % 1000 < 2, 35, 21) AS celsius"
    )

    result = infuse.spark.check(rules, readings, id="id", partitions=4)
    for key, episodes in result.alarms.groupBy("key").count().orderBy("key").collect():
        print(key, episodes)
    result.unpersist()


if __name__ == "__main__":
    main(SparkSession.builder.getOrCreate())
