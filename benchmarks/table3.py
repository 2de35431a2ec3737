"""Table 3 of Khayrallah et al. (2017) on our data, by `latticemt evaluate`."""

import json
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.common import fresh_server, lines
from benchmarks.domains import domain_flag
from support import T5
from support.servers import LATTICEMT

_MODELS = {"t5-small": T5, "t5-base": "google-t5/t5-base"}
_DOMAINS = {"software": ("software", "medical"), "medical": ("medical", "software"), "general": ("software",)}
"""For each text, the domain that matches it and a wrong one. General text has only a wrong one."""
_RESCORED = 30


def _cell(cell: dict, baseline: dict) -> str:
    mark = "\\*" if cell is not baseline and cell["bleu"]["p_value"] < 0.05 else ""
    return f"{cell['bleu']['score']:.1f}{mark}" + (f" ({cell['failed']} failed)" if cell["failed"] else "")


def table(count: int | None, rescore: int) -> None:
    """Prints the rows in Markdown."""
    flags = [f"--model={name}={model}" for name, model in _MODELS.items()]
    flags += map(domain_flag, ("software", "medical"))
    with (
        fresh_server(flags[0].removeprefix("--model="), "int8", *flags[1:]) as (server, _),
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, domains in _DOMAINS.items():
            for side in ("en", "de"):
                Path(folder, side).write_text(
                    "".join(f"{line}\n" for line in islice(lines(f"{name}/test", side), count))
                )
            command = [
                *LATTICEMT,
                "evaluate",
                "--server",
                server.address,
                "--source=en",
                "--reference=de",
                "--json=out",
            ]
            command += [
                f"--rescore={rescore}",
                *(f"--model={each}" for each in _MODELS),
                *(f"--domain={each}" for each in domains),
            ]
            assert subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False).returncode < 2
            for row in json.loads(Path(folder, "out").read_text())["rows"]:
                cells = (_cell(each, row["cells"][row["baseline"]]) for each in row["cells"].values())
                print("|", " | ".join([name, row["lattices"], row["model"], *cells]), "|", flush=True)


CASES = {"search": partial(table, None, 0), "rescoring": partial(table, _RESCORED, 500)}
