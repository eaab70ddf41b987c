"""Fits one of scikit-learn's classifiers and predicts with it, for BenchmarkClassifiers. Reads JSON and prints JSON."""
import json
import sys
import time
import warnings

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

warnings.simplefilter("ignore", ConvergenceWarning)
job = json.load(sys.stdin)
name, ours, cores = job["name"], job["learner"], job["cores"]
KERNELS = {"gaussian": "rbf", "cubic": "poly", "linear": "linear", "sigmoid": "sigmoid"}
make = {
    "knn": lambda: KNeighborsClassifier(ours["K"], weights="distance" if ours["ByDistance"] else "uniform", n_jobs=cores),
    "svm": lambda: SVC(C=ours["C"], kernel=KERNELS[ours["Kernel"]], cache_size=256 * cores),
    "tree": lambda: DecisionTreeClassifier(criterion=ours["Criterion"], max_depth=ours["Depth"] or None, random_state=0),
    "forest": lambda: RandomForestClassifier(ours["Trees"], criterion=ours["Criterion"], max_depth=ours["Depth"] or None,
                                             n_jobs=cores, random_state=0),
    "mlp": lambda: MLPClassifier(ours["Hidden"], ours["Activation"], solver=ours["Optimiser"], learning_rate_init=ours["Rate"],
                                 max_iter=ours["Epochs"] or 200, random_state=0),
    "adaboost": lambda: AdaBoostClassifier(n_estimators=ours["Rounds"], learning_rate=ours["Rate"], algorithm="SAMME", random_state=0),
    "boosting": lambda: HistGradientBoostingClassifier(max_iter=ours["Rounds"], learning_rate=ours["Rate"], max_leaf_nodes=ours["Leaves"],
                                                       early_stopping=False, random_state=0),
}[name]

# Each gets the precision in which it is fastest.
precision = np.float32 if name in ("tree", "forest", "mlp", "adaboost") else np.float64
train, test = (np.array(job[side], precision).reshape(len(job[side + "_labels"]), -1) for side in ("train", "test"))
labels = np.array(job["train_labels"])
times = []
while sum(times) < job["seconds"]:
    start = time.perf_counter()
    picks = make().fit(train, labels).predict(test)
    times.append(time.perf_counter() - start)
json.dump({"seconds": min(times), "accuracy": np.mean(picks == job["test_labels"])}, sys.stdout)
