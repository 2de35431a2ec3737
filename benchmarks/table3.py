"""Table 3 of Khayrallah et al. (2017) on our data, by `latticemt evaluate`."""

import json
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.adapting import adapted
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


def table(count: int | None, rescore: int, adapts: bool = False) -> None:
    """Prints the rows in Markdown. If it `adapts`, the domains have adapters, and so there is one model."""
    models = dict(islice(_MODELS.items(), 1 if adapts else None))
    texts = dict(islice(_DOMAINS.items(), 2 if adapts else None))
    flags = [f"--model={name}={model}" for name, model in models.items()]
    flags += (
        f"--domain={each}={adapted(each)}" if adapts else domain_flag(each)
        for each in ("software", "medical")
    )
    with (
        fresh_server(flags[0].removeprefix("--model="), "int8", *flags[1:]) as (server, _),
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, domains in texts.items():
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
                *(f"--model={each}" for each in models),
                *(f"--domain={each}" for each in domains),
            ]
            assert subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False).returncode < 2
            for row in json.loads(Path(folder, "out").read_text())["rows"]:
                cells = (_cell(each, row["cells"][row["baseline"]]) for each in row["cells"].values())
                model = row["model"] + f", adapted to {row['adapter']}" * bool(row["adapter"])
                print("|", " | ".join([name, row["lattices"], model, *cells]), "|", flush=True)


CASES = {"search": partial(table, None, 0), "rescoring": partial(table, _RESCORED, 500)}
CASES["adapted"] = partial(table, 100, 0, adapts=True)
