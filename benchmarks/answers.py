"""Right answers and time with a real model: sqlrecall, its variants and Vanna on one server.

    python -m benchmarks.answers                      sqlrecall and Vanna on both quick files
    python -m benchmarks.answers spider/sample.jsonl --variants default no-library --cache

Timed runs resume from benchmarks/.work/answers; delete that folder after a change to the code.
"""

import argparse
import json
import os
import secrets
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import starmap

from benchmarks import variants
from benchmarks.peers.environment import WORK, run_with_peers
from benchmarks.reply_cache import CachedModel
from benchmarks.sets import SHARED, opened, score, score_useful
from sqlrecall import Error
from sqlrecall.evaluation import evaluate
from sqlrecall.generation.reply import read_sql
from sqlrecall.models import Models, weights
from sqlrecall.models.embedded import start_server
from sqlrecall.settings import load_settings
from tests.servers import server_url

OUT = WORK / "answers"


def output_for(cases_file, variant):
    return OUT / f"{cases_file.parent.name}-{cases_file.stem}-{variant}.jsonl"


def model_of(options):
    model = Models(load_settings(model="local-server", **options.endpoint)).writer
    return CachedModel(model, WORK / "replies", options.model) if options.cache else model


def run_ours(cases_file, variant, options):
    settings = {"model": model_of(options), "today": options.today, **variants.SETTINGS[variant]}
    examples = variant not in variants.WITHOUT_LIBRARY
    with opened(cases_file, examples, **settings) as one, variants.prepared(variant, one):
        cases = one.cases[:: options.every]
        if options.cache and options.jobs > 1:
            fill_cache(one.workspace, cases, options.jobs)
        lines = evaluate(
            one.workspace, cases, None if options.cache else output_for(cases_file, variant)
        )
        if options.cache:
            output_for(cases_file, f"{variant}-cached").write_text(
                "\n".join(map(json.dumps, lines))
            )
        return lines


def fill_cache(workspace, cases, jobs):
    """Ask several questions at once, which a server with as many slots answers sooner."""

    def ask(assistant, case):
        with suppress(Error):
            assistant.ask(case.question, after=case.after)

    workspace.first.recaller.warm()
    lanes = [
        cases[lane * len(cases) // jobs : (lane + 1) * len(cases) // jobs] for lane in range(jobs)
    ]
    lanes = [[(workspace.assistant(case.db_id), case) for case in lane] for lane in lanes]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda lane: list(starmap(ask, lane)), lanes))


def run_vanna(cases_file, options):
    folder, out = cases_file.parent, output_for(cases_file, "vanna")
    # Examples of other databases make Vanna worse, so on spider it gets none.
    library = "" if folder.name == "spider" else folder / "library.jsonl"
    endpoint = options.endpoint["base_url"], options.endpoint["api_key"]
    databases = folder / "databases"
    run_with_peers("benchmarks.peers.answers", cases_file, library, databases, out, *endpoint)
    own = score.read(out)
    ours = [line | {"sql": read_sql(line["reply"], "sqlite")} for line in own]
    gold = score.read(cases_file)
    return max(own, ours, key=lambda lines: score.score_answers(gold, lines, databases)["accuracy"])


def report(cases_file, variant, lines, first, options):
    """Print one variant's figures, and return the ids that it got right."""
    by_id, databases = {line["id"]: line for line in lines}, cases_file.parent / "databases"
    gold = [case for case in score.read(cases_file) if case["id"] in by_id]
    figures = {"cases": f"{cases_file.parent.name}/{cases_file.name}", "variant": variant}
    if databases.is_dir():
        right = {c["id"] for c in gold if score.is_right(c, by_id[c["id"]]["sql"], databases)}
        figures |= score.score_answers(gold, lines, databases)
        tuned = {case["id"] for case in score.read(cases_file.with_name("quick.jsonl"))}
        if rest := [case for case in gold if case["id"] not in tuned]:
            figures["outside_quick"] = score.percent(len(right - tuned), len(rest))
    source = str(databases) if databases.is_dir() else server_url("postgres")
    figures["useful"] = score_useful.score_useful(gold, lines, source)
    if not databases.is_dir():
        right = {c["id"] for c in gold if score_useful.is_useful(c, by_id[c["id"]]["sql"], source)}
    generated = [line for line in lines if line.get("origin") == "generated"]
    figures["not_the_models"] = sum(not line.get("model") for line in generated)
    if first is not None:
        figures |= {"wins": len(right - first), "losses": len(first - right)}
    if not options.cache:
        figures["median_seconds"] = round(statistics.median(line["seconds"] for line in lines), 2)
        figures["mean_seconds"] = round(statistics.mean(line["seconds"] for line in lines), 2)
    print(json.dumps(figures), flush=True)
    return right


def serve(options):
    """Start the embedded model's server, unless one was named. It stops when it is dropped."""
    if options.base_url:
        options.endpoint = {"base_url": options.base_url, "api_key": "none", "model_timeout": 900}
        return None
    key = secrets.token_hex(16)
    path = weights.fetch(options.model, load_settings().cache_dir)
    server = start_server(path, 8192, os.cpu_count(), key)
    address = f"{server.listening_address}/v1"
    options.endpoint = {"base_url": address, "api_key": key, "model_timeout": 900}
    return server


def add_model_options(parser):
    parser.add_argument("--model", default=weights.FALLBACK, help="a hub name or a GGUF file")
    parser.add_argument("--base-url", help="a llama.cpp server to use instead")
    parser.add_argument("--cache", action="store_true", help="keep replies, and report no times")
    parser.add_argument("--jobs", type=int, default=1, help="questions at once, with --cache")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["spider/quick.jsonl", "geography/quick.jsonl"])
    parser.add_argument(
        "--variants", nargs="+", default=["default", "vanna"], choices=[*variants.SETTINGS, "vanna"]
    )
    parser.add_argument("--every", type=int, default=1, help="ask only every Nth question")
    parser.add_argument("--today", help="the date that the model is told, so that a cache holds")
    add_model_options(parser)
    options = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    _server = serve(options)
    for cases_file in (SHARED / "data" / name for name in options.cases):
        first = None
        for variant in options.variants:
            if variant == "vanna":
                lines = run_vanna(cases_file, options)
            else:
                lines = run_ours(cases_file, variant, options)
            right = report(cases_file, variant, lines, first, options)
            first = right if first is None else first


if __name__ == "__main__":
    main()
