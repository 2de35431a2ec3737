"""What the tests share."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
DATA = Path(os.environ.get("LATTICEMT_DATA", ROOT.parent / "shared" / "data"))
"""The evaluation data, which is not distributed with the project."""
T5 = "google-t5/t5-small"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
