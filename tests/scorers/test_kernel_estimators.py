"""Fitted scikit-learn classifiers as scorers, against their own values."""

import subprocess
import sys

import numpy as np
import pytest

import hsearch
from hsearch.errors import ModelError
from hsearch.scorers.callbacks import PythonScorer
from hsearch.scorers.kernel import KernelScorer

pytest.importorskip("sklearn")

from scipy.sparse import csr_matrix
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC

from hsearch.classifiers import RelevanceVectorClassifier, SupportVectorClassifier

pytestmark = pytest.mark.filterwarnings("ignore:The `probability` parameter:FutureWarning")

IN_C = {
    "rbf": SVC(),
    "poly": SVC(kernel="poly", degree=2, coef0=1),
    "linear": SVC(kernel="linear"),
    "nu": NuSVC(nu=0.3),
    "probability": SVC(probability=True, random_state=0),
    "one against all": OneVsRestClassifier(SVC(C=10)),
    "one against all, probability": OneVsRestClassifier(SVC(probability=True, random_state=0)),
    "one against all, logistic": OneVsRestClassifier(LogisticRegression()),
    "LinearSVC": LinearSVC(fit_intercept=False),
    "logistic": LogisticRegression(),
    "pipeline": make_pipeline(StandardScaler(), SVC()),
    "two scalers": make_pipeline(StandardScaler(with_std=False), StandardScaler(with_mean=False), SVC()),
    "grid search": GridSearchCV(SVC(), {"C": [1, 3]}, cv=2),
    "calibrated pipeline": CalibratedClassifierCV(
        make_pipeline(StandardScaler(), LinearSVC()), ensemble=False
    ),
    "calibrated one against all": CalibratedClassifierCV(OneVsRestClassifier(SVC()), cv=2, ensemble=False),
}
IN_PYTHON = {
    "bayes": GaussianNB(),
    "neighbours": KNeighborsClassifier(),
    "sigmoid kernel": SVC(kernel="sigmoid"),
    "projection": make_pipeline(PCA(3), SVC()),
    "ensemble": CalibratedClassifierCV(SVC(), cv=2),
    "isotonic": CalibratedClassifierCV(SVC(), method="isotonic", cv=2, ensemble=False),
}


def clusters(class_count):
    """Training points, their classes, and other points."""
    rng = np.random.default_rng(0)
    classes = np.arange(200) % class_count
    points = (rng.normal(size=(class_count, 7))[classes] + rng.normal(size=(200, 7)) + 1).astype(np.float32)
    return points[:150], np.array(list("abcde"))[classes[:150]], points[150:]


def assert_same_values(scorer, fitted, points):
    if hasattr(fitted, "predict_proba"):
        # LIBSVM finds even the probabilities of two classes by an iteration that it stops early.
        tolerance = 5e-3 if isinstance(fitted, OneVsRestClassifier) else 2e-4
        np.testing.assert_allclose(np.exp(scorer(points)), fitted.predict_proba(points), atol=tolerance)
    else:
        values = fitted.decision_function(points)
        wanted = np.column_stack([-values, values]) if values.ndim == 1 else values
        np.testing.assert_allclose(scorer(points), wanted, atol=2e-3)


@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("name", [*IN_C, *IN_PYTHON])
def test_a_classifier_gives_its_own_values(name, class_count):
    points, classes, others = clusters(class_count)
    fitted = (IN_C | IN_PYTHON)[name].fit(points, classes)
    model = hsearch.Model(scorer=fitted)
    assert model.labels == list("abcde")[:class_count]
    assert isinstance(model.scorer, KernelScorer if name in IN_C else PythonScorer)
    assert_same_values(model.scorer, fitted, others)


@pytest.mark.parametrize("name", ["rbf", "probability"])
def test_pairwise_links_in_every_build(simd, name):
    points, classes, others = clusters(5)
    fitted = IN_C[name].fit(points, classes)
    scorer = KernelScorer.from_estimator(fitted)
    assert_same_values(scorer, fitted, others)
    if name == "probability":
        np.testing.assert_allclose(scorer(others), fitted.predict_log_proba(others), atol=2e-3)


@pytest.mark.parametrize("class_count", [2, 5])
def test_a_calibrated_svc_has_its_kernels_evaluated_in_c(class_count, monkeypatch):
    points, classes, others = clusters(class_count)
    fitted = CalibratedClassifierCV(SVC(), cv=2, ensemble=False).fit(points, classes)
    wanted = fitted.predict_proba(others)
    monkeypatch.setattr(SVC, "decision_function", None)
    np.testing.assert_allclose(np.exp(hsearch.Model(scorer=fitted).scorer(others)), wanted, atol=2e-4)


@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("classifier", [SupportVectorClassifier, RelevanceVectorClassifier])
def test_our_own_classifiers(classifier, class_count):
    points, classes, others = clusters(class_count)
    fitted = classifier().fit(points, classes)
    assert_same_values(KernelScorer.from_estimator(fitted), fitted, others)


def test_a_classifier_decodes():
    points, classes, _ = clusters(2)
    grammar = hsearch.Grammar.parse(
        "start = (up | down)+; level word { up = a{5}; down = b{5}; } level state;"
    )
    frames = np.concatenate([points[classes == "b"][:5], points[classes == "a"][:10]])
    decoder = hsearch.Decoder(grammar, hsearch.Model(scorer=SVC().fit(points, classes)))
    assert decoder.decode_features(frames).text == "down up up"


def test_a_classifier_fitted_on_a_sparse_matrix():
    points, classes, others = clusters(3)
    fitted = SVC().fit(csr_matrix(points), classes)
    assert_same_values(KernelScorer.from_estimator(fitted), fitted, others)


def test_classes_share_their_vectors():
    points, classes, _ = clusters(5)
    fitted = OneVsRestClassifier(SVC()).fit(points, classes)
    supports = np.concatenate([svc.support_ for svc in fitted.estimators_])
    assert len(KernelScorer.from_estimator(fitted).machine.vectors) == len(set(supports)) < len(supports)


def test_priors_are_divided_out():
    points, classes, others = clusters(3)
    fitted = LogisticRegression().fit(points, classes)
    wanted = fitted.predict_log_proba(others) - np.log([0.25, 0.25, 0.5])
    np.testing.assert_allclose(KernelScorer.from_estimator(fitted, [10, 10, 20])(others), wanted, atol=1e-4)
    with pytest.raises(ModelError, match="priors must be above 0"):
        KernelScorer.from_estimator(fitted, [1, 0, 1])


def test_an_unfitted_classifier_and_wrong_labels_are_refused():
    with pytest.raises(ModelError, match="SVC is not a fitted classifier"):
        hsearch.Model(scorer=SVC())
    with pytest.raises(ModelError, match="3 outputs, but there are 2 labels"):
        hsearch.Model(scorer=SVC().fit(*clusters(3)[:2]), labels=["a", "b"])


def test_importing_hsearch_leaves_scikit_learn_alone():
    program = "import sys, hsearch; hsearch.Model(labels=['a']); assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)
