"""When a run ends, and its learning rate on the way."""

import pytest

from latticemt.adaptation.batches import Example, shuffled
from latticemt.adaptation.schedule import Schedule


def run(seconds, epochs_a_step, loss, schedule=None, until=None):
    """The schedule and its rates, with steps of one second."""
    schedule, rates = schedule or Schedule(), []
    while not schedule.is_over and len(rates) != until:
        rates.append(schedule.rate)
        schedule.advance(epochs_a_step, 1, seconds - len(rates))
        if schedule.wants_loss:
            schedule.measured(loss(schedule.epochs))
    return schedule, rates


def falling(epochs):
    return 0.9**epochs


def test_a_run_ends_by_the_clock_with_its_rate_down():
    _, rates = run(200, 0.001, falling)
    assert len(rates) == 200
    assert rates[0] < max(rates) == 1
    assert rates[20:] == sorted(rates[20:], reverse=True)
    assert 0 < rates[-1] < 0.02


def test_a_small_memory_ends_by_its_epochs():
    schedule, rates = run(10_000, 0.05, falling)
    assert schedule.epochs == pytest.approx(6, abs=0.5)
    assert rates[-1] < 0.1


def test_a_run_ends_soon_after_the_loss_stops_falling():
    schedule, rates = run(10_000, 0.01, lambda epochs: 1 + abs(epochs - 1.5))
    assert 1.5 < schedule.epochs < 3
    assert rates[20:] == pytest.approx(sorted(rates[20:], reverse=True))
    assert 0 < rates[-1] < 0.05


def test_a_resumed_run_has_the_rest_of_its_time():
    schedule, first = run(200, 0.001, falling, until=150)
    _, second = run(200 - schedule.seconds, 0.001, falling, Schedule(**vars(schedule)))
    assert first + second == pytest.approx(run(200, 0.001, falling)[1])


def test_batches_have_each_example_once_and_little_padding():
    examples = [Example((1,) * (5 + at % 31), (0,), (at,) * (2 + at % 23)) for at in range(2000)]
    batches = shuffled(examples, 0)
    assert sorted(each for batch in batches for each in batch) == sorted(examples)
    padded = sum(
        len(batch) * sum(map(max, zip(*(each.lengths for each in batch), strict=True))) for batch in batches
    )
    assert padded < 1.15 * sum(sum(each.lengths) for each in examples)
