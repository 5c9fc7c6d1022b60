"""The paper's AdaBoost. scikit-learn fits it; it is stored and run as plain arrays."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from scipy.special import expit

from ml import cards
from ml.detection.boxes import Floats

TREES = 500
_DEPTH = 6


@dataclass(frozen=True)
class Forest:
    """Each array is (trees, nodes). A leaf is its own child."""

    feature: NDArray[np.int32]
    threshold: Floats
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    vote: Floats  # scaled, so that the votes add up to log odds

    def chance(self, features: Floats) -> Floats:
        """(n, features) -> (n,)"""
        tree, example = np.arange(len(self.vote)), np.arange(len(features))[:, None]
        node = np.zeros((len(features), len(tree)), np.int32)
        for _ in range(_DEPTH):
            is_low = features[example, self.feature[tree, node]] <= self.threshold[tree, node]
            node = np.where(is_low, self.left[tree, node], self.right[tree, node])
        return expit(self.vote[tree, node].sum(1))

    def arrays(self, name: str) -> dict[str, Any]:
        return {f"{name}.{field}": array for field, array in asdict(self).items()}

    @staticmethod
    def of(model: cards.Model, name: str) -> Forest:
        stored = safetensors.numpy.load_file(model.folder / cards.WEIGHTS)
        return Forest(*(stored[f"{name}.{field.name}"] for field in fields(Forest)))


def fit(
    features: Floats, truth: NDArray[np.bool_], is_spare: NDArray[np.bool_], trees: int
) -> Forest:
    """With the classes balanced. The spare examples only turn the votes into chances."""
    from sklearn.ensemble import AdaBoostClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier
    from sklearn.utils.class_weight import compute_sample_weight

    learner = DecisionTreeClassifier(max_depth=_DEPTH, max_features="sqrt", min_samples_leaf=10)
    balance = compute_sample_weight("balanced", truth[~is_spare])
    boost = AdaBoostClassifier(learner, n_estimators=trees, learning_rate=0.5, random_state=0)
    boost.fit(np.asfortranarray(features[~is_spare]), truth[~is_spare], balance)
    shape = len(boost.estimators_), 2 ** (_DEPTH + 1)
    feature, left, right = np.zeros((3, *shape), np.int32)
    threshold, vote = np.zeros(shape), np.zeros(shape, np.float32)
    for index, (each, weight) in enumerate(
        zip(boost.estimators_, boost.estimator_weights_, strict=False)
    ):
        tree, nodes = each.tree_, np.arange(each.tree_.node_count)
        is_leaf = tree.children_left < 0
        feature[index, nodes], threshold[index, nodes] = tree.feature.clip(0), tree.threshold
        left[index, nodes] = np.where(is_leaf, nodes, tree.children_left)
        right[index, nodes] = np.where(is_leaf, nodes, tree.children_right)
        vote[index, nodes] = weight * (2 * tree.value[:, 0].argmax(1) - 1)
    spare = features[is_spare]
    sums = sum(vote[i, each.apply(spare)] for i, each in enumerate(boost.estimators_))
    odds = LogisticRegression().fit(np.reshape(sums, (-1, 1)), truth[is_spare])
    vote = vote * odds.coef_[0, 0] + odds.intercept_[0] / len(vote)
    return Forest(feature, threshold, left, right, vote.astype(np.float32))
