import pytest

from latticemt.models import prefix_cache
from latticemt.models.runner import Runner
from latticemt.pipeline.engine import Engine, together
from latticemt.pipeline.scoring import scores_of
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings
from latticemt_client.results import Result

SOURCE = "The file was not found."
TEXTS = ["Die Datei wurde nicht gefunden", "Die Datei wurde nicht gefunden.", "Die Datei fehlt."]


@pytest.fixture
def scored(tiny, monkeypatch):
    """The scores of groups of texts, each group after the one before, and the rows that each ran."""
    rows, decode = [], Runner.decode

    def counted(self, tokens, *others):
        rows[-1] += len(tokens)
        return decode(self, tokens, *others)

    monkeypatch.setattr(Runner, "decode", counted)

    def run(model, groups):
        setup, scores = Setup(model, tiny.direction, Settings()), []
        rows.clear()

        def job():
            for group in groups:
                rows.append(0)
                found = yield from together([scores_of(setup, SOURCE, [text]) for text in group])
                scores.extend(each[text].model_score for text, each in zip(group, found, strict=True))
            return Result()

        engine = Engine(model.scorer)
        engine.add(0, job)
        while engine:
            assert all(isinstance(each, Result) for each in engine.step().values())
        return scores, list(rows)

    return run


@pytest.mark.parametrize("most", [0, 3, 512])
@pytest.mark.parametrize("groups", [[[text] for text in TEXTS * 2], [TEXTS, TEXTS]])
def test_shared_prefixes_give_the_same_scores_and_are_released(tiny, scored, monkeypatch, most, groups):
    monkeypatch.setattr(prefix_cache, "_MOST_PREFIXES", most)
    expected, _ = scored(tiny.model, groups)
    with tiny.model.encoding_once() as model:
        assert scored(model, groups)[0] == pytest.approx(expected, abs=1e-4)
    assert tiny.model.scorer.slots_in_use == 0


def test_only_the_rows_after_a_shared_prefix_are_run(tiny, scored):
    encode = tiny.model.target_vocabulary.encode
    short, long = (len(encode(text)) + 1 for text in TEXTS[:2])
    with tiny.model.encoding_once() as model:
        _, rows = scored(model, [TEXTS[:1], TEXTS[:1], TEXTS[1:2]])
    assert rows == [short, 0, long - short + 1]
