"""Pass stronger systems' published queries through check and repair, as if they were replies.

With --small they are taken for a small model's, and meet alternatives from spider's library.
"""

import json
import sys

from benchmarks.sets import SHARED, score
from sqlrecall.evaluation import Workspace, read_cases
from sqlrecall.models.base import Reply
from sqlrecall.settings import load_settings

SPIDER = SHARED / "data" / "spider"


class Replay:
    name, on_this_machine, steerable = "published", True, False
    small = "--small" in sys.argv
    sql = ""

    def complete(self, request, cancel=None):
        return Reply(self.sql)


def main():
    cases, databases = score.read(SPIDER / "cases.jsonl"), SPIDER / "databases"
    model = Replay()
    settings = load_settings(model=model, attempts=1, decline=False)
    with Workspace(settings, databases) as workspace:
        if model.small:
            workspace.add_examples(read_cases(SPIDER / "library.jsonl"))
        for path in sorted((SPIDER / "published").glob("*.jsonl")):
            published = {line["id"]: line["sql"] for line in score.read(path)}
            before, after = set(), set()
            for case in cases:
                model.sql = published[case["id"]]
                ours = workspace.assistant(case["db_id"]).ask(case["question"]).sql
                for right, sql in ((before, model.sql), (after, ours)):
                    if score.is_right(case, sql, databases):
                        right.add(case["id"])
            figures = {
                "file": path.stem,
                "before": score.percent(len(before), len(cases)),
                "after": score.percent(len(after), len(cases)),
                "mended": len(after - before),
                "spoiled": len(before - after),
            }
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
