"""Cross-validates SVM candidates with scikit-learn, for BenchmarkSVMSearch. Reads JSON and prints JSON."""
import json
import sys
import time

import numpy as np
from sklearn.svm import SVC

search = json.load(sys.stdin)
points, folds = np.array(search["points"]), np.array(search["folds"])
start = time.process_time()
accuracies = []
for good in np.array(search["good"]):
    for candidate in search["candidates"]:
        right = 0
        for fold in range(folds.max() + 1):
            held_out = folds == fold
            svm = SVC(C=candidate["c"], gamma=candidate["kernel"]["gamma"], cache_size=256,
                      class_weight={True: (~good).sum() / good.sum(), False: 1})
            svm.fit(points[~held_out], good[~held_out])
            right += int((svm.predict(points[held_out]) == good[held_out]).sum())
        accuracies.append(right / len(good))
json.dump({"seconds": time.process_time() - start, "accuracies": accuracies}, sys.stdout)
