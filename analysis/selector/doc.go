// Package selector learns from a table which solver to run on an instance, scores that choice out of sample, and keeps
// it in a model file.
//
// docs/selector.md describes the method for users. These details complete it.
//
// # The grids
//
//	knn       k of 8, 10, 20, 50, 70 or 90; votes equal or by distance
//	svm       C of 0.5, 0.75, 1, 1.25 or 1.5; Gaussian, linear, cubic or sigmoid kernel; a machine per pair of solvers
//	tree      Gini or entropy; best or random splits; depth 3, 5, 8 or any; classes balanced or not
//	forest    Gini or entropy; depth 3, 5, 8 or any; 10, 50, 100 or 200 trees; classes balanced or not
//	mlp       layers of 100, of 50 and 50, or of 50, 100, 100 and 50; tanh or ReLU; Adam or SGD; rate 0.001, 0.01 or 0.1
//	adaboost  5, 7, 9, 11, 13 or 50 stumps, by SAMME; rate 0.8, 0.85, 1, 1.15 or 1.3
//	boosting  100 or 200 rounds; rate 0.05 or 0.1; 8, 31 or 127 leaves
//
// In the search, all settings learn from an eighth of the rows (at least 1,000), the best third from a third (at least
// 3,000), and the best two are cross-validated in five folds. Unless it is exhaustive, a fit of svm, mlp or knn has at most
// 20,000 rows and their refit 100,000. The other kinds are searched on up to 100,000 rows, and refitted on all.
//
// Every fit standardises log(1 + |x|/u), with the sign of x, where u is the first percentile of the sizes that are not zero.
// A missing value becomes the median. All kinds work in single precision, so a model's last digits can differ between
// processors.
//
// # Departures from scikit-learn
//
//   - tree, forest and adaboost cut a feature at no more than 4,095 places, and draw random splits by rank.
//   - boosting grows one tree a round for all solvers, on half of the rows and features.
//   - mlp keeps the epoch with the least training loss, so a run that diverges still gives a classifier.
//   - svm breaks tied votes by the margins. A machine that is slow to converge ends once its duality gap is under 0.2%.
//
// # The kind runtime
//
// With at least 100 rows per solver and 10 per feature, a perceptron and a boosted model estimate the probability that each
// solver is the best, and each takes up to 0.5 off that solver's regret.
//
// A schedule's slice lasts from a half to a 1,024th of the limit. A time-out is a censored value, and a run of t seconds
// counts as finishing in a slice of s seconds with a chance that rises smoothly with s/t, so that slices do not fit a few
// exact times. The feature steps start from the scenario's default steps, and the most expensive is dropped again and again.
// The set with the least PAR10 wins, judged by the trees that left an instance out. A presolver's runs take at most a
// sixteenth of the limit each, and must gain half a percent of the gap.
//
// Without a schedule, a model pays for the default steps, and an instance without features gets the single best solver.
//
// # The model file
//
// The first line is "solverfarm model FORMAT SHA256", and the rest is a [Model] in gob, compressed with zstd. It holds a
// hash of each training instance's features, with its cross-validated pick. A knn or svm model also holds the scaled
// training rows, and one with schedules the training times.
package selector
