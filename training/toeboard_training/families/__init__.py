"""The model families. A new one is a module with a `Family`, and a line here."""

from toeboard_training.families.boosting import CATBOOST
from toeboard_training.families.exact_svm import EXACT_SVM
from toeboard_training.families.forest import FOREST
from toeboard_training.families.histogram import HISTOGRAM
from toeboard_training.families.knn import KNN
from toeboard_training.families.linear import LINEAR
from toeboard_training.families.network import NETWORK
from toeboard_training.families.svm import SVM
from toeboard_training.families.text import TEXT
from toeboard_training.families.tree import TREE

FAMILIES = {
    "linear": LINEAR,
    "svm": SVM,
    "forest": FOREST,
    "catboost": CATBOOST,
    "histogram": HISTOGRAM,
    "network": NETWORK,
    "tree": TREE,
    "text": TEXT,
    "exact_svm": EXACT_SVM,
    "knn": KNN,
}
