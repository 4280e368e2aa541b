import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("expected", "code"), [("SMF_TEST_LLM", 0), ("something else", 1)])
def test_a_skip_that_the_run_does_not_expect_fails_it(expected, code):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/test_real_model.py"]
    done = subprocess.run(
        [*command, "--may-skip", expected], cwd=Path(__file__).parents[1], capture_output=True, text=True
    )
    assert (done.returncode, "expects no such skip" in done.stdout) == (code, bool(code))
