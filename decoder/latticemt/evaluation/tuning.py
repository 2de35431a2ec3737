"""Choosing search settings, at the cost of a few translations of the set."""

import math
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from latticemt.evaluation.fitting import SURE, Fit, fit, stepped, weight_for_scale
from latticemt.evaluation.scoring import difference
from latticemt.evaluation.trials import Trial, Trials
from latticemt.models.description import NO_MODEL
from latticemt.settings import BEAM, FALLBACK_GAP, LENGTH_BONUS, MARGIN
from latticemt_client.errors import SettingsError

_BUDGET = 9.0
"""In translations of the set."""
_OVERHEAD = 10
"""Reading and encoding a sentence cost about as much as so many decoder rows."""
_NBEST, _PROBED = 4, 100
_TOLERANCE = 0.3
"""A faster setting is taken only if it is sure to lose less BLEU than this."""


def is_better(new: Trial, old: Trial) -> bool:
    gain, error = difference(new.counts, old.counts)
    return gain > SURE * error


def is_level(new: Trial, old: Trial) -> bool:
    return not is_better(old, new) and old.bleu - new.bleu < _TOLERANCE / 2


def is_as_good(new: Trial, old: Trial) -> bool:
    gain, error = difference(new.counts, old.counts)
    return gain - SURE * error > -_TOLERANCE


def _may_fall_back(result: Any) -> bool:
    poor = ((each.model_score or 0) < -0.8 * FALLBACK_GAP * (each.tokens or 0) for each in result.hypotheses)
    return result.origin == "model" or any(poor)


def tune(trials: Trials) -> Trial:
    """The chosen trial. The first in `trials.log` is that of the defaults."""
    defaults = trials.run({})
    if not any(result.settings for result in defaults.done.results):
        errors = list(defaults.done.errors.items())
        raise SettingsError(
            f"no sentence was searched along a lattice; line {errors[0][0]}: {errors[0][1]}"
            if errors
            else "the domain has each sentence in its memory, or knows none; tune on new text of the domain"
        )
    return _Tuner(trials, defaults).run()


class _Tuner:
    def __init__(self, trials: Trials, defaults: Trial) -> None:
        self._trials, self._is_domain = trials, trials.candidates.lattices is None
        used = [tuple(each.settings.items()) for each in defaults.done.results]
        counts = Counter(filter(None, used))
        # The wide beam with which a small lattice is scored in full would be a waste on the others.
        usual = min(counts, key=lambda each: (dict(each)["beam"], -counts[each]))
        others = [index for index, each in enumerate(used) if each and each != usual]
        self._start = trials.run(dict(usual), others, defaults)
        self._unit = self._spent = sum(defaults.rows) + _OVERHEAD * len(used)
        self._doubtful = list(trials.everything)
        """The sentences that fallback could change."""

    def run(self) -> Trial:
        if self._trials.model == NO_MODEL:  # the lattice's best path is the same at any setting
            return self._start
        best = self._with_fallback(self._weighed())
        chosen = self._narrowed(best)
        if chosen is best and (wider := self._try(best, 1.8, **self._wider(best))) and is_better(wider, best):
            return wider
        return chosen

    def _try(self, old: Trial, cost: float, **changes: Any) -> Trial | None:
        """`old` with `changes`; None if `cost`, a guess in translations, would pass the budget."""
        is_affordable = self._spent + cost * self._unit <= _BUDGET * self._unit
        return self._changed(old, **changes) if is_affordable else self._known(old, changes)

    def _known(self, old: Trial, changes: dict[str, Any]) -> Trial | None:
        return next((each for each in self._trials.log if each.settings == {**old.settings, **changes}), None)

    def _changed(self, old: Trial, indices: list[int] | None = None, **changes: Any) -> Trial:
        if known := self._known(old, changes):
            return known
        trial = self._trials.run({**old.settings, **changes}, indices, old)
        self._spent += trial.done.rows + _OVERHEAD * len(trial.done.results)
        return trial

    def _weighed(self) -> Trial:
        """A fit to n-best lists, and then real searches around it.

        Supplied scores may have any unit, so nothing here starts from their default weight.
        """
        trials, start = self._trials, self._start
        guess = start.settings["lattice_weight"] if self._is_domain else None
        if not guess:
            options = {"model": NO_MODEL, "nbest": 10, "prune": math.inf, "text_only": False}
            sample = trials.everything[:: len(trials.everything) // _PROBED + 1]
            guess = weight_for_scale(trials.translate("the scale of scores", options, sample))
        first = Fit(guess or 1.0, start.settings.get("length_bonus", LENGTH_BONUS))
        options = {**start.settings, **first._asdict(), "nbest": _NBEST, "text_only": False}
        lists = trials.translate("n-best lists", options, trials.everything)
        cost = lists.rows + _OVERHEAD * len(lists.results)
        # Under a default weight that is far too high, a translation is cheaper than any good one.
        self._unit, self._spent = max(self._unit, int(cost / 2.5)), self._spent + cost
        if not self._is_domain:
            self._doubtful = [at for at, result in enumerate(lists.results) if _may_fall_back(result)]
        weight, bonus = fit(lists, trials.judge, first)
        near = list(self._climb(weight, bonus, 3 if guess else 1))
        best = max((start, *near), key=attrgetter("bleu"))
        if self._is_domain and not is_better(best, start):
            return start
        return min((each for each in (start, *near) if is_level(each, best)), key=lambda each: sum(each.rows))

    def _climb(self, weight: float, bonus: float, count: int) -> Iterator[Trial]:
        """Trials at nearby weights: upwards (faster) while that loses nothing, and else downwards."""
        tried: dict[int, Trial] = {}
        step = 0
        while len(tried) < count:
            trial = self._try(self._start, 1, lattice_weight=stepped(weight, step), length_bonus=bonus)
            if not trial:
                return
            tried[step] = trial
            yield trial
            is_rising = is_level(tried[max(tried)], max(tried.values(), key=attrgetter("bleu")))
            step = max(tried) + 1 if is_rising else min(tried) - 1

    def _with_fallback(self, best: Trial) -> Trial:
        """`best`, or it with fallback switched: off like any saving, on only for a sure gain."""
        was_on = best.settings["fallback"]
        other = self._changed(best, self._doubtful, fallback=not was_on)
        return other if (self._saves(other, best, best) if was_on else is_better(other, best)) else best

    def _narrowed(self, best: Trial) -> Trial:
        """The cheapest trial as good as `best`. Each is held against it, so small losses cannot add up."""
        beam, margin, weight = (best.settings[name] for name in ("beam", "margin", "lattice_weight"))
        beams = dict.fromkeys((1, 2, BEAM))
        narrower: list[dict[str, Any]] = [{"beam": each} for each in beams if each < beam]
        if margin == math.inf:
            narrower = [each | {"margin": MARGIN} for each in narrower]
        # The narrowest costs little and saves most, so it is tried whatever has been spent.
        trials = (
            self._try(best, 0.7, **each) if at else self._changed(best, **each)
            for at, each in enumerate(narrower)
        )
        chosen = next((each for each in trials if each and self._saves(each, best, best)), best)
        if weight and (threshold := stepped(min(margin, MARGIN) / weight or 1e-9)) < chosen.settings["prune"]:
            pruned = self._try(chosen, 0.8, prune=threshold)
            chosen = pruned if pruned and self._saves(pruned, chosen, best) else chosen
        return chosen

    @staticmethod
    def _saves(new: Trial, old: Trial, best: Trial) -> bool:
        return sum(new.rows) < 0.97 * sum(old.rows) and is_as_good(new, best)

    @staticmethod
    def _wider(best: Trial) -> dict[str, Any]:
        beam, margin = best.settings["beam"], best.settings["margin"]
        return {"beam": max(beam, 2 * BEAM), "margin": 1.5 * margin, "prune": math.inf}
