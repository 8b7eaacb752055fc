"""Spark's test cluster: a master and two workers in the driver, and an executor process each."""

import importlib.util
from pathlib import Path

from . import downloads
from .server import HOST, write_properties

MASTER = "local-cluster[2,1,1024]"
# For a short job, compiling well takes longer than it saves.
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def spark_package() -> Path:
    downloads.java("Spark")
    found = importlib.util.find_spec("pyspark")
    if found is None or found.origin is None:
        raise downloads.Unavailable("Spark needs pyspark: install requirements-dev.txt")
    return Path(found.origin).parent


def make_spark_home(folder: Path, python: str | Path, settings: dict[str, str]) -> dict[str, str]:
    """Gives the variables with which Spark listens on loopback only, and writes only in here."""
    package = spark_package()
    (folder / "conf").mkdir(parents=True)
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(package / name)
    defaults = {
        "spark.master": MASTER,
        "spark.driver.host": HOST,
        "spark.driver.bindAddress": HOST,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.local.dir": str(folder / "local"),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    write_properties(folder / "conf/spark-defaults.conf", defaults | settings)
    return {
        "SPARK_HOME": str(folder),
        "SPARK_CONF_DIR": str(folder / "conf"),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_HOSTNAME": HOST,
        "PYSPARK_PYTHON": str(python),
        "PYSPARK_DRIVER_PYTHON": str(python),
    }
