"""Cross-validates one of scikit-learn's selectors on the folds that come as JSON, and prints its picks."""
import json
import sys

import numpy as np
from sklearn.ensemble import (HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier,
                              RandomForestRegressor)
from sklearn.multioutput import MultiOutputRegressor

task = json.load(sys.stdin)
x, times = np.array(task["features"]).T, np.array(task["times"]).T
best, folds = np.array(task["best"]), np.array(task["folds"])
logs = np.log(times + 0.001)
logs -= logs.mean(axis=1, keepdims=True)

model = {
    "forest-classify": RandomForestClassifier(100, max_features="sqrt", random_state=0),
    "forest-regress": RandomForestRegressor(100, max_features="sqrt", random_state=0),
    "boosting-classify": HistGradientBoostingClassifier(random_state=0),
    "boosting-regress": MultiOutputRegressor(HistGradientBoostingRegressor(random_state=0)),
}[task["model"]]

picks = np.zeros(len(x), dtype=int)
for fold in np.unique(folds):
    test = folds == fold
    if task["model"].endswith("classify"):
        picks[test] = model.fit(x[~test], best[~test]).predict(x[test])
    else:
        picks[test] = model.fit(x[~test], logs[~test]).predict(x[test]).argmin(axis=1)
json.dump(picks.tolist(), sys.stdout)
