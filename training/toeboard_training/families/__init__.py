"""The model families. A new one is a module with a `Family`, and a line here."""

from toeboard_training.families.boosting import CATBOOST
from toeboard_training.families.forest import FOREST
from toeboard_training.families.linear import LINEAR
from toeboard_training.families.svm import SVM

FAMILIES = {"linear": LINEAR, "svm": SVM, "forest": FOREST, "catboost": CATBOOST}
