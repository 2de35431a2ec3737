"""The real worker, with faults that a source sentence can ask for. A pass of the model `none` takes 2 ms."""

import os
import signal
import time
from functools import partial

from latticemt.models import model
from latticemt_server import worker

_prepare, _run = worker.prepare, model._ConstantScorer.run


def prepare(*arguments):
    match arguments[1].source.split():
        case ["crash"]:
            os._exit(70)
        case ["exhaust"]:
            os.kill(os.getpid(), signal.SIGKILL)
        case ["hang"]:
            time.sleep(3600)
        case ["endless"]:
            return partial(endless, _prepare(*arguments))
        case ["bug", *words]:
            raise ValueError(words)
    return _prepare(*arguments)


def endless(plan):
    while True:
        yield from plan()


def run(self, rows):
    time.sleep(0.002)
    _run(self, rows)


if __name__ == "__main__":
    worker.prepare, model._ConstantScorer.run = prepare, run
    worker.main()
