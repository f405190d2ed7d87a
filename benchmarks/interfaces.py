"""Time every feature through Python, the CLI, HTTP and MCP, at a usual size and ten times that.

    python -m benchmarks.interfaces [--scales 1 10] [--through python cli http mcp] [--skip WORD...]

Each interface gets its own copy of the library and of the cache, as a few questions left it.
A cell is the median in ms, and then the first call where that is 100 ms slower and twice as slow.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

import sqlrecall
from benchmarks.instant_model import instant_model
from benchmarks.interfaces_data import build
from benchmarks.interfaces_features import MODEL_REPLY, features

WORK = Path(__file__).parent / ".work"
COMMAND = [sys.executable, "-m", "sqlrecall"]
CALLS = {"python": 7, "cli": 3, "http": 7, "mcp": 7}
START = "Start"


@contextmanager
def python():
    with sqlrecall.connect() as assistant:
        yield lambda call: call(assistant)


@contextmanager
def cli():
    yield lambda words: subprocess.run([*COMMAND, *words], capture_output=True, check=True).stdout


@contextmanager
def http():
    def send(call):
        method, path, body = call
        content = {"content" if isinstance(body, bytes) else "json": body}
        return client.request(method, f"api/{path}", **content).raise_for_status().content

    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
        try:
            url, _, token = server.stdout.readline().decode().strip().partition("#token=")
            headers = {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=None) as client:
                yield send
        finally:
            server.terminate()


@contextmanager
def mcp():
    def send(call):
        result = portal.call(agent.call_tool, *call)
        assert not result.is_error, result.content
        return result.content[0].text

    server = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=os.environ)
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as agent,
    ):
        yield send


INTERFACES = {"python": python, "cli": cli, "http": http, "mcp": mcp}


def time_features(interface, coop, skip):
    """The seconds of each call of each feature."""
    started = time.perf_counter()
    with INTERFACES[interface]() as send:
        times = {START: [time.perf_counter() - started]} if interface in ("http", "mcp") else {}
        for calls in zip(*(features(coop, n) for n in range(CALLS[interface])), strict=True):
            first = calls[0]
            if not getattr(first, interface) or any(word in first.name for word in skip):
                continue
            for feature in calls[:1] if first.once else calls:
                started = time.perf_counter()
                output = send(getattr(feature, interface))
                times.setdefault(feature.name, []).append(time.perf_counter() - started)
                assert feature.expect in str(output), f"{feature.name}: {str(output)[:500]}"
            print(interface, first.name, cell(times[first.name]), file=sys.stderr)
    return times


def cell(seconds):
    if not seconds:
        return ""
    first, usual = 1000 * seconds[0], 1000 * statistics.median(seconds)
    text = f"{usual:,.0f}" if usual >= 10 else f"{usual:.1f}"
    return f"{text} ({first:,.0f})" if first > max(2 * usual, usual + 100) else text


def measure(scale, options, base_url):
    with TemporaryDirectory(dir=WORK) as name:
        home, saved = Path(name, "home"), Path(name, "saved")
        home.mkdir()
        os.environ["SQLRECALL_CACHE_DIR"] = str(home / "cache")
        coop = build(home, scale)
        settings = {"db": coop.db, "library": coop.library, "max_rows": coop.rows}
        settings |= {"model": "instant", "base_url": base_url}
        os.environ |= {f"SQLRECALL_{key.upper()}": str(value) for key, value in settings.items()}
        with cli() as send:
            for feature in list(features(coop, 99))[:5]:
                send(feature.cli)
        shutil.copytree(home, saved, ignore=shutil.ignore_patterns(coop.db.name))
        times = {}
        for interface in options.through:
            shutil.rmtree(home / "cache")
            shutil.copytree(saved, home, dirs_exist_ok=True)
            times[interface] = time_features(interface, coop, options.skip)
        return times, [START, *(feature.name for feature in features(coop, 0))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10], choices=range(1, 11))
    parser.add_argument("--through", nargs="+", default=list(INTERFACES), choices=INTERFACES)
    parser.add_argument("--skip", nargs="+", default=[], help="words in features' names")
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    columns = {}
    with instant_model(MODEL_REPLY) as base_url:
        for scale in options.scales:
            times, names = measure(scale, options, base_url)
            columns |= {(interface, scale): times[interface] for interface in times}
    order = [(interface, scale) for interface in options.through for scale in options.scales]
    print("| ms |", " | ".join(f"{interface} ×{scale}" for interface, scale in order), "|")
    print("|---" * (1 + len(order)) + "|")
    for name in names:
        print(f"| {name} |", " | ".join(cell(columns[key].get(name)) for key in order), "|")


if __name__ == "__main__":
    main()
