"""A process that is killed leaves its job done or not begun, and nothing forgotten returns."""

import os
import subprocess
import sys

import pytest

from tests.killing import JOBS
from tests.support import ROOT

KILLS = 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the job runs in a fork")
@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_a_random_statement(job):
    command = [sys.executable, "-m", "tests.killing", job, str(KILLS)]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.splitlines()) == KILLS
