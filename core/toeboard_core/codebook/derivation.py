"""From parsed columns to variables: cut-points, multi-select flags and scale scores."""

from collections.abc import Sequence

import numpy as np

from toeboard_core.arrays import Floats
from toeboard_core.codebook.answers import AnswerParser
from toeboard_core.codebook.schema import Codebook
from toeboard_core.codebook.variable import Variable

_ROWS_PER_STEP = 8192  # Keeps the items of every scale in the processor's cache.


class ScaleItems:
    """Scores the items of some scales, side by side, with reversed items turned round."""

    def __init__(self, codebook: Codebook, scales: Sequence[str]) -> None:
        self.names: list[str] = []
        lines: list[tuple[float, float]] = []
        self._uneven: list[tuple[int, Floats]] = []
        for scale in (codebook.scales[name] for name in scales):
            for item in scale.items:
                sign, shift = 1.0, 0.0
                if item in scale.reverse:
                    sign, shift = -1.0, sum(codebook.item_bounds(item) or ())
                scores = shift + sign * np.array(codebook.item_scores(item))
                if not len(scores):
                    lines.append((sign, shift))
                elif len(steps := set(np.diff(scores))) == 1:
                    lines.append((steps.pop(), scores[0]))
                else:
                    lines.append((1, 0))
                    self._uneven.append((len(self.names), scores))
                self.names.append(item)
        self._slopes, self._intercepts = np.array(lines).reshape(-1, 2).T

    def score(self, answers: Floats) -> Floats:
        """`answers` has a column of parsed values for each of `names`."""
        scores: Floats = answers * self._slopes + self._intercepts
        for index, by_level in self._uneven:
            scores[:, index] = np.interp(answers[:, index], range(len(by_level)), by_level)
        return scores


class Derivation:
    def __init__(self, codebook: Codebook, variables: Sequence[Variable]) -> None:
        self.columns = list(dict.fromkeys(name for v in variables for name in v.sources))
        place = {name: index for index, name in enumerate(self.columns)}
        cuts, flags, scales = {}, {}, {}
        for index, variable in enumerate(variables):
            name = variable.sources[0]
            column = codebook.columns[name]
            if variable.is_scale:
                scales[index] = variable.name
            elif column.type == "multi":
                options = [f"{name} [{option}]" for option in column.all_levels]
                flags[index] = 2.0 ** options.index(variable.name)
            elif column.cut is not None:
                cuts[index] = AnswerParser(column).read(column.cut)
        self._sources = np.array([place[v.sources[0]] for v in variables], dtype=np.intp)
        self._is_identity = not (cuts or flags or scales) and len(place) == len(variables)
        self._cut_at, self._cuts = np.array(list(cuts)), np.array(list(cuts.values()))
        self._flag_at, self._bits = np.array(list(flags)), np.array(list(flags.values()))
        self._scale_at = np.array(list(scales))
        self._items = ScaleItems(codebook, list(scales.values()))
        self._item_sources = np.array([place[name] for name in self._items.names])
        declared = [codebook.scales[name] for name in scales.values()]
        sizes = np.array([len(scale.items) for scale in declared])
        self._starts = sizes.cumsum() - sizes
        # The allowance keeps 0.7 of ten items at seven, whatever the rounding.
        self._needed = sizes * [scale.min_answered for scale in declared] * (1 - 1e-9)

    def apply(self, answers: Floats) -> Floats:
        """From a column for each of `columns` to a column per variable."""
        if self._is_identity:
            return answers
        values = answers[:, self._sources]
        if len(self._cuts):
            uncut = values[:, self._cut_at]
            values[:, self._cut_at] = np.where(np.isnan(uncut), np.nan, uncut >= self._cuts)
        if len(self._bits):
            halves = np.floor(values[:, self._flag_at] / self._bits) / 2
            values[:, self._flag_at] = 2 * (halves - np.floor(halves))
        if len(self._scale_at):
            for start in range(0, len(answers), _ROWS_PER_STEP):
                rows = slice(start, start + _ROWS_PER_STEP)
                values[rows, self._scale_at] = self._scale_means(answers[rows])
        return values

    def _scale_means(self, answers: Floats) -> Floats:
        scores = self._items.score(answers[:, self._item_sources])
        absent = np.isnan(scores)
        scores[absent] = 0
        answered = np.add.reduceat(~absent, self._starts, axis=1, dtype=np.float64)
        answered[answered < self._needed] = np.nan
        means: Floats = np.add.reduceat(scores, self._starts, axis=1) / answered
        return means
