"""The entry point, which gives a translation's worker a head start over the command's own imports."""

import gc
import os
import sys

from latticemt_server.spawning import BRIEF_COMMAND, started_ahead


def _will_need_a_worker(arguments: list[str]) -> bool:
    """A guess from before the options are parsed. A wrong one costs only time."""
    flags = {each.partition("=")[0] for each in arguments}
    return (
        arguments[:1] == ["translate"]
        and "--model" in flags
        and not flags & {"--server", "--check", "--help"}
    )


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    with started_ahead(BRIEF_COMMAND, int(_will_need_a_worker(sys.argv[1:]))):
        from latticemt_cli.app import run

        try:
            run()
        finally:
            if "triton" not in sys.modules:  # whose bindings would then report a leak
                gc.freeze()  # or the interpreter's end would search all the imports for garbage
