"""Event logs, made up."""

import json


def event(kind, **fields):
    return {"Event": f"SparkListener{kind}"} | {k.replace("_", " "): v for k, v in fields.items()}


def task(index, written=0, fetched=0, reason="Success", stage=0):
    return event(
        "TaskEnd",
        Stage_ID=stage,
        Task_End_Reason={"Reason": reason},
        Task_Info={"Index": index, "Accumulables": [{"Name": "data size", "Update": "960"}]},
        Task_Metrics={
            "Executor Run Time": 2000,
            "Executor CPU Time": 10**9,
            "Shuffle Read Metrics": {"Remote Bytes Read": fetched},
            "Shuffle Write Metrics": {
                "Shuffle Bytes Written": written,
                "Shuffle Records Written": written // 10,
            },
        },
    )


def log(*tasks, properties=None, result="JobSucceeded"):
    lines = [
        event("LogStart"),
        event("EnvironmentUpdate", Spark_Properties=properties or {}),
        event("JobStart", Submission_Time=1000),
        *tasks,
        event("JobEnd", Completion_Time=4000, Job_Result={"Result": result}),
    ]
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
