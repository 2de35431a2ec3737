"""A job's tasks, which run on another thread while the engine's passes go on."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from latticemt import Item
from latticemt.domains.domain import Domain
from latticemt.pipeline.engine import Engine, together
from latticemt.pipeline.request import prepare
from latticemt.pipeline.scoring import score_texts
from latticemt.pipeline.tasks import computed
from support import memory
from support.scripted import run, scripted

SETUP = scripted({})


@pytest.fixture
def executor():
    with ThreadPoolExecutor(1) as pool:
        yield pool


@pytest.fixture
def gate(executor):
    """An event for a task to wait for. It is set before the executor is shut down."""
    event = threading.Event()
    yield event
    event.set()


def scoring(text="Haus"):
    return score_texts(SETUP, "house", [text])


def scoring_after(work):
    return (yield from scoring(str((yield from computed(work)))))


def busy_engine(executor, setup=SETUP):
    engine = Engine(setup.model.scorer, executor)
    engine.add("other", scoring)
    return engine


def outcomes(engine):
    ended = {}
    while engine:
        ended |= engine.step()
    return ended


def test_passes_go_on_while_a_task_runs(executor, gate):
    engine = busy_engine(executor)
    engine.add("waiting", partial(scoring_after, partial(gate.wait, 10)))
    while not (ended := engine.step()):
        pass
    assert list(ended) == ["other"]
    gate.set()
    assert outcomes(engine)["waiting"].text == "True"


def test_a_task_runs_on_the_engines_thread_if_it_has_no_executor_or_no_other_job(executor):
    for engine in (busy_engine(None), Engine(SETUP.model.scorer, executor)):
        engine.add(0, partial(scoring_after, threading.get_ident))
        assert outcomes(engine)[0].text == str(threading.get_ident())


def test_a_tasks_error_ends_its_job_alone(executor):
    engine = busy_engine(executor)
    engine.add("failing", partial(scoring_after, partial(int, "x")))
    ended = outcomes(engine)
    assert isinstance(ended["failing"], ValueError) and ended["other"].text == "Haus"


def test_a_cancelled_jobs_task_does_not_start(executor, gate):
    engine, calls = busy_engine(executor), []
    engine.add("first", partial(scoring_after, partial(gate.wait, 10)))
    engine.add("second", partial(scoring_after, partial(calls.append, 1)))
    engine.cancel("first")
    engine.cancel("second")
    gate.set()
    assert list(outcomes(engine)) == ["other"]
    executor.shutdown()
    assert not calls


def test_a_job_that_makes_way_during_its_task_starts_again(executor, gate, monkeypatch):
    def fail(rows):
        raise MemoryError

    engine = busy_engine(executor)
    engine.add("waiting", partial(scoring_after, partial(gate.wait, 10)))
    with monkeypatch.context() as patch:
        patch.setattr(SETUP.model.scorer, "run", fail)
        assert not engine.step()
    gate.set()
    assert {key: each.text for key, each in outcomes(engine).items()} == {"other": "Haus", "waiting": "True"}


def test_the_search_after_a_task_shares_its_passes_with_the_other_sentences():
    steps = together([scoring(), scoring_after(str)])
    assert [type(each).__name__ for _ in range(2) for each in next(steps)] == ["Task", "Search", "Search"]


def test_a_domains_results_do_not_depend_on_where_its_lattices_are_built(executor, domain):
    setup = scripted({}, domain=Domain.load(domain))
    plans = [prepare(setup, Item(source)) for source, _ in memory.HELD_OUT[:8]]
    engine = busy_engine(executor, setup)
    for key, plan in enumerate(plans):
        engine.add(key, plan)
    ended = outcomes(engine)
    assert [ended[key].hypotheses for key in range(8)] == [run(setup, plan).hypotheses for plan in plans]
