"""From a log to everything that paper 003 asks of one."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial

from toeboard_analysis.logs.incidents.kinds import defining_fields
from toeboard_analysis.logs.incidents.latent import LatentModel, choose, classify, fit_latent_models
from toeboard_analysis.logs.incidents.log import Log
from toeboard_analysis.logs.incidents.profiles import Profile, profile_classes
from toeboard_analysis.logs.incidents.severity import Contrast, contrasts
from toeboard_analysis.logs.incidents.study import Study, run_study
from toeboard_core.errors import DataError
from toeboard_core.progress import Progress, silent
from toeboard_stats.factor import Factor
from toeboard_training.workers import open_workers

MOST_CLASSES = 10


@dataclass(frozen=True, eq=False)
class IncidentAnalysis:
    log: Log
    contrasts: Sequence[Contrast]
    first_models: Sequence[LatentModel]
    """Fitted to every field as it is."""
    defining: Sequence[Factor]
    models: Sequence[LatentModel]
    """Fitted to the defining fields; the first models again where those are the same."""
    chosen: LatentModel
    classes: Factor
    profiles: Sequence[Profile]
    study: Study | None

    @property
    def classes_tell_more(self) -> bool:
        """With two fields, classes only repeat their cross-table."""
        return len(self.defining) > 2

    @property
    def metrics(self) -> dict[str, float]:
        return {"classes": self.chosen.k} | {
            f"bic.{each.k}": each.bic for each in self.first_models
        }

    def to_json(self) -> dict[str, object]:
        study, overview = self.study, self.log.overview
        trend = overview.course and overview.course.trend
        return {
            "simulated": self.log.codebook.simulated,
            "cases": self.first_models[0].cases,
            "columns": [each.name for each in self.log.fields],
            "severity": self.log.severity and self.log.severity.name,
            "serious": overview.severity and overview.severity.words,
            "kinds": [{"name": each.name, "count": each.count} for each in overview.kinds],
            "trend": trend
            and dict(zip(("ratio_per_year", "low", "high"), astuple(trend.ratio), strict=True)),
            "findings": [asdict(each) for each in self.contrasts],
            "cautions": [self.log.drift.caution] if self.log.drift else [],
            "latent_classes": [model.to_json() for model in self.first_models],
            "defining_columns": [each.name for each in self.defining],
            "refined_classes": [model.to_json() for model in self.models],
            "chosen_k": self.chosen.k,
            "profiles": [asdict(each) | {"words": each.words} for each in self.profiles],
            "selection": study and [asdict(each) for each in study.candidates],
            "merging": study and [asdict(each) for each in study.merge_trials],
            "predictions": study and [asdict(each) for each in study.predictions],
        }


def analyse(
    log: Log,
    *,
    classes: int | None = None,
    max_classes: int = MOST_CLASSES,
    classes_only: bool = False,
    seed: int = 0,
    progress: Progress = silent,
) -> IncidentAnalysis:
    """`classes` overrides the number that BIC chooses."""
    most, defining = max(max_classes, classes or 1), defining_fields(log.describing)
    is_same = [(f.name, f.levels) for f in defining] == [(f.name, f.levels) for f in log.fields]
    with open_workers() as workers:
        fit = partial(fit_latent_models, most=most, seed=seed, wanted=classes or 1)
        fits = workers.map(fit, [(defining,)] if is_same else [(defining,), (log.fields,)])
        progress("Fitting latent classes", 0.1)
        found = contrasts(log)
        models = next(fits)
        chosen = models[classes - 1] if classes else choose(models)
        if chosen.flaw:
            raise DataError(
                f"The log does not hold {chosen.k} classes ({chosen.flaw}); ask for fewer. "
                f"BIC chooses {choose(models).k}."
            )
        of_case = classify(defining, chosen)
        study = None if classes_only else run_study(log, of_case, seed, progress, workers)
        first_models = next(fits, models)
    profiles = profile_classes(log.describing, of_case)
    return IncidentAnalysis(
        log, found, first_models, defining, models, chosen, of_case, profiles, study
    )
