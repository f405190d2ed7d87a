"""Builds a dbt project, and answers the queries in its folder with MetricFlow."""

import json
import os
import sys
import time
from pathlib import Path

from dbt.cli.main import dbtRunner
from dbt_metricflow.cli.cli_configuration import CLIConfiguration
from metricflow.engine.metricflow_engine import MetricFlowQueryRequest


def main(project: Path) -> None:
    os.chdir(project)
    built = dbtRunner().invoke(["run", "--quiet", "--no-version-check", "--profiles-dir", "."])
    if not built.success:
        sys.exit(f"dbt could not build the project: {built.exception}")
    configuration = CLIConfiguration()
    configuration.setup(project, project, configure_file_logging=False)
    engine, client = configuration.mf, configuration.sql_client
    answers = []
    for query in json.loads(Path("queries.json").read_text()):
        started = time.process_time()
        sql = engine.explain(MetricFlowQueryRequest.create(**query)).sql_statement.sql
        answers.append({"sql": sql, "seconds": time.process_time() - started})
    for answer in answers:
        table = client.query(answer["sql"])
        answer["rows"] = [dict(zip(table.column_names, row, strict=True)) for row in table.rows]
    Path("answers.json").write_text(json.dumps(answers, default=str))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
