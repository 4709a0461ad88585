"""Each study's methods, as they were run, for its publication pack."""

from toeboard_analysis.page import Block, Heading, Prose
from toeboard_analysis.page.text import counted
from toeboard_analysis.studies.behaviours import BehavioursStudy
from toeboard_analysis.studies.personality import PersonalityStudy
from toeboard_analysis.studies.wording import family_name
from toeboard_training.comparison import INNER_FOLDS, TrainingData


def of_behaviours(study: BehavioursStudy) -> list[Block]:
    comparison, published = study.comparison, study.plan.as_published
    is_exact = any(each.strategy.family == "exact_svm" for each in comparison.tried)
    kernel = "with an RBF kernel" if is_exact else "on random features"
    sentences = [
        f"We compared {len(comparison.tried)} strategies at {comparison.candidates} settings in "
        "all: feature selection, SMOTE (Chawla et al., 2002), one-hot encoding and scaling, each "
        f"on or off, with logistic or ridge regression, an SVM {kernel}, a random forest "
        "(Breiman, 2001) or CatBoost (Prokhorenkova et al., 2018).",
        "Features were selected by a majority vote of forest importance, chi-square and a short "
        "form of Boruta (Kursa and Rudnicki, 2010)"
        + ", repeated on those kept while an inner cross-validated score rose" * published
        + ".",
        "Synthetic rows counted in full, so their models' probabilities are not calibrated."
        if published
        else "After oversampling, rows were weighted back to the real class shares.",
        "The sample was checked by Cochran's (1977) formula and by Cronbach's (1951) alpha.",
    ]
    if tuning := study.tuning:
        sentences.append(
            f"Tuners, among them the slime mould algorithm (Li et al., 2020), had {tuning.trials} "
            f"trials each on {INNER_FOLDS} inner folds, in {tuning.splits} splits of "
            f"{tuning.rows:,} rows. They were compared by Nadeau and Bengio's (2003) t-test, with "
            "Holm's (1979) correction."
        )
    validation = _validation(study.data, study.validation, study.plan.seed)
    return [Heading("Models"), Prose(" ".join(sentences)), *validation]


def of_personality(study: PersonalityStudy, seed: int) -> list[Block]:
    first = study.targets[0]
    families = ", ".join(family_name(each.best) for each in first.families)
    models = (
        f"For each target we compared {len(first.tried)} settings of these families: {families}. "
        "Scales entered as their scores, and ordered targets as numbers. Each family was compared "
        "with the best of least squares, ridge or penalised logistic regression, and the baseline. "
        "The network was fitted by L-BFGS with weight decay and "
        "early stopping, and is described by Garson's (1991) weights and by permutation "
        "importance on held-out rows."
    )
    validation = _validation(study.data, study.validation, seed)
    return [Heading("Models"), Prose(models), *validation]


def _validation(data: TrainingData, validation: str, seed: int) -> list[Block]:
    text = (
        f"Models used {len(data):,} rows and {counted(len(data.features), 'feature')}, with the "
        f"random seed {seed} and no sampling weights. Validation was by {validation}, and all "
        "preprocessing was fitted within the training folds. A winner's score and its 95% "
        "interval are from bootstrap bias correction (Tsamardinos et al., 2018), in which each "
        "resample makes its own choice."
    )
    return [Heading("Validation"), Prose(text)]
