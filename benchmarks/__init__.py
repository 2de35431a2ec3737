"""Measurements. `python -m benchmarks --help` lists them; docs/performance.md has the figures."""

import sys
from pathlib import Path

# The tests' helpers start servers, and hold the plain reference search.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
