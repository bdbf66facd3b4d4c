"""Runs tests/frameworks, each file in the environment that has its framework."""

import subprocess

import pytest

from environments import ROOT, python_of

CREWAI = "tests/frameworks/test_crewai.py"  # it needs older releases of openai and pydantic than the others
SELECTIONS = {"agents": ["tests/frameworks", f"--ignore={CREWAI}"], "crewai": [CREWAI]}


@pytest.mark.parametrize("environment", SELECTIONS)
def test_the_frameworks(environment: str) -> None:
    command = [python_of(environment), "-m", "pytest", "-q", "--disable-warnings", *SELECTIONS[environment]]
    assert subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, timeout=1500, check=False).returncode == 0
