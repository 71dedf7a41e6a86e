import os
import signal
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A job in the background ignores interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def night():
    path = Path(os.environ.get("INFUSE_SHARED_DIR", ROOT.parent / "shared")) / "taxi/night.csv"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    return path


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """On the loopback only. INFUSE_SPARK can name another master, such as local-cluster[2,1,1024] for separate executors."""
    import pyspark
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable,
                      SPARK_HOME=str(Path(pyspark.__file__).parent), SPARK_SCALA_VERSION="2.13",
                      SPARK_WORKER_DIR=str(tmp_path_factory.mktemp("workers")))
    settings = {
        "driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1", "ui.enabled": "false", "ui.showConsoleProgress": "false",
        "sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "sql.session.timeZone": "America/St_Johns",  # which must change nothing
        "sql.execution.arrow.maxRecordsPerBatch": "97", "sql.shuffle.partitions": "2",
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # the runs are too short to repay more
    }
    builder = SparkSession.builder.master(os.environ.get("INFUSE_SPARK", "local[2]"))
    session = builder.config(map={f"spark.{name}": value for name, value in settings.items()}).getOrCreate()
    yield session
    session.stop()
