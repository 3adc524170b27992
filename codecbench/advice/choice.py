"""Picking a codec for each stage from the priced candidates, and where the pick changes."""

import math
from functools import cache
from itertools import product

from codecbench.advice.model import Model, Priced
from codecbench.results.base import STAGES, Stage
from codecbench.results.tune import Flip, Objective, Plan

Z90 = 1.645
SLOWEST, FASTEST = 1e7 / 8, 4e11 / 8  # the networks that are searched for a flip, in bytes a second
_TIMER_NOISE = 0.05  # between two timings of the same work
_SAME = 0.005  # a difference that nobody could measure on a cluster
_MOST_CONCEDED = 0.02  # to a tied candidate that is easier to adopt
_PREREQUISITE_MUST_SAVE = 0.03  # to be worth an install on every node


class Chooser:
    """Every candidate priced once. `faster` asks about a network that many times as fast."""

    def __init__(self, model: Model, objective: Objective, current: dict[Stage, str | None]):
        self.model, self.objective, self.current = model, objective, current
        self.priced = {
            stage: {codec: model.price(stage, option) for codec, option in load.options.items()}
            for stage, load in model.work.stages.items()
        }
        self._clash = cache(model.target.clash)
        self._burden = cache(self._burden_of)

    def ranked(self, stage: Stage, faster: float = 1, *, stock: bool = False) -> list[Priced]:
        """Best first, except that of those tied for the lead, the easiest to adopt goes first.

        With `stock`, only those that have no prerequisite.
        """
        target = self.model.target
        ranking = sorted(
            (p for c, p in self.priced[stage].items() if not (stock and target.requires(stage, c))),
            key=lambda priced: priced.score(self.objective, faster),
        )
        leaders = (each for each in ranking if self._will_do(stage, each, ranking[0], faster))
        easiest = min(leaders, key=lambda priced: self._burden(stage, priced.codec))
        return [easiest, *(each for each in ranking if each is not easiest)]

    def plan(self, faster: float = 1, *, stock: bool = False) -> Plan:
        """The best that one job can be set to."""
        ranked = {stage: self.ranked(stage, faster, stock=stock) for stage in STAGES}
        pair = ranked["map_output"][0], ranked["reduce_output"][0]
        if self._clash(pair[0].codec, pair[1].codec):
            pairs = product(ranked["map_output"], ranked["reduce_output"])
            pair = min(
                (pair for pair in pairs if not self._clash(pair[0].codec, pair[1].codec)),
                key=lambda pair: sum(each.score(self.objective, faster) for each in pair),
            )
        return dict(zip(STAGES, (p.codec for p in (ranked["input"][0], *pair)), strict=True))

    def rivals(self, stage: Stage, plan: Plan) -> list[Priced]:
        """The others that could take this stage's place in the plan, best first."""
        others = (each for each in self.ranked(stage) if each.codec != plan[stage])
        swaps = ((each, plan | {stage: each.codec}) for each in others)
        return [each for each, p in swaps if not self._clash(p["map_output"], p["reduce_output"])]

    def tied(self, stage: Stage, first: Priced, second: Priced, faster: float = 1) -> bool:
        """Whether the measurements cannot tell the two apart."""
        scores = first.score(self.objective, faster), second.score(self.objective, faster)
        noise = Z90 * math.hypot(*(self._noise(stage, each, faster) for each in (first, second)))
        return abs(scores[0] - scores[1]) <= max(noise, _SAME * min(scores))

    def flip(self, stage: Stage, codec: str, step: float) -> Flip | None:
        """The nearest network speed, going by factors of `step`, at which `codec` loses."""
        network, near = self.model.cluster.network, 1.0
        while SLOWEST <= network * (far := near * step) <= FASTEST:
            if self.plan(far)[stage] != codec:
                for _ in range(7):
                    middle = math.sqrt(near * far)
                    near, far = (
                        (middle, far) if self.plan(middle)[stage] == codec else (near, middle)
                    )
                return Flip(network * far, self.plan(far)[stage])
            near = far
        return None

    def _will_do(self, stage: Stage, priced: Priced, best: Priced, faster: float) -> bool:
        """Whether it is so near the best that ease may decide between them."""
        score, least = priced.score(self.objective, faster), best.score(self.objective, faster)
        needs = [self._burden(stage, each.codec)[1] for each in (best, priced)]
        spares_an_install = needs == [True, False] and self.objective != "size"
        if spares_an_install and score <= least * (1 + _PREREQUISITE_MUST_SAVE):
            return True
        return score <= least * (1 + _MOST_CONCEDED) and self.tied(stage, best, priced, faster)

    def _noise(self, stage: Stage, priced: Priced, faster: float) -> float:
        """The error that is this candidate's own. What all of them share cannot reorder them."""
        parts, projection = priced.parts(self.objective, faster), priced.option.projection
        computing = parts.get("cpu", 0) + parts.get("waiting", 0)
        baseline = self.priced[stage]["none"].parts(self.objective)
        added = max(0, computing - baseline.get("cpu", 0) - baseline.get("waiting", 0))
        return math.hypot(
            added * math.hypot(projection.time_error, _TIMER_NOISE),
            (sum(parts.values()) - computing) * projection.size_error,
        )

    def _burden_of(self, stage: Stage, codec: str) -> tuple[bool, bool, bool]:
        target = self.model.target
        is_change = codec != (self.current[stage] or "none")
        return is_change, bool(target.requires(stage, codec)), target.is_obscure(stage, codec)
