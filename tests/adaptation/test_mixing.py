"""Tuning the search for an adapter within its time."""

from types import SimpleNamespace

import pytest

from latticemt.adaptation import mixing


@pytest.mark.parametrize(("seconds", "least", "most"), [(0, 0, 0), (100, 90, 100), (1000, 400, 400)])
def test_the_time_is_used_though_a_batchs_first_result_comes_last(monkeypatch, seconds, least, most):
    clock = SimpleNamespace(now=0)

    def translate_many(sources, text_only):
        clock.now += len(sources)
        yield from sources

    monkeypatch.setattr(mixing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    sources = list(map(str, range(400)))
    results = mixing._translated(SimpleNamespace(translate_many=translate_many), None, sources, seconds)
    assert least <= len(results) <= most
    assert results == sources[: len(results)]
