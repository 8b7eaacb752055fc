"""Runs under spark-submit. Takes Python from one pipe, and answers on another with its `result`."""

import json
import sys
import traceback

from pyspark.sql import SparkSession

import reknit.spark

spark = SparkSession.builder.getOrCreate()
with open(sys.argv[1]) as requests, open(sys.argv[2], "w", buffering=1) as answers:
    for line in requests:
        code, names = json.loads(line)
        names |= {"spark": spark, "reknit": reknit}
        try:
            exec(code, names)
            answer = {"result": names.get("result")}
        except Exception as error:
            answer = {"kind": type(error).__name__, "text": traceback.format_exc()}
        print(json.dumps(answer), file=answers)
