"""Installs the peers apart from the project, and runs modules beside them."""

import os
import subprocess
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "benchmarks" / ".work"
_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "LANGSMITH_TRACING": "false",
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DBT_VERSION_CHECK": "false",
}


def run_with_peers(module: str, *arguments: object, group: str = "") -> None:
    """Run `python -m module` where a group of peers can be imported, and sqlrecall cannot."""
    suffix = f"-{group}" if group else ""
    home = WORK / f"peers{suffix}"
    requirements = Path(__file__).with_name(f"requirements{suffix}.txt")
    python, installed = home / "bin" / "python", home / "installed.txt"
    wanted = requirements.read_text()
    if not installed.exists() or installed.read_text() != wanted:
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", requirements], check=True)
        installed.write_text(wanted)
    command = [python, "-m", module, *map(str, arguments)]
    subprocess.run(command, cwd=ROOT, env=os.environ | _QUIET, check=True)
