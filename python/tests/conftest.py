import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from receiver import Receiver, Witness

for name in [name for name in os.environ if name.startswith("TELLTALE_")]:
    del os.environ[name]


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def witness(receiver):
    return Witness(receiver)


@pytest.fixture
def program(tmp_path):
    """Runs code as a program of its own, which must end by itself and without an error."""

    def run(code, **variables):
        script = tmp_path / "program.py"
        script.write_text(textwrap.dedent(code))
        env = {"PYTHONPATH": str(Path(__file__).parents[1] / "src"), **variables}
        ended = subprocess.run(
            [sys.executable, script], env=env, capture_output=True, text=True, timeout=120, check=False
        )
        assert ended.returncode == 0, ended.stderr
        return ended

    return run
