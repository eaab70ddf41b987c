// Package publish writes an instance space for people and programs: report.html, summary.json, the toolkit's CSV files
// and the figures.
//
// # Files
//
// These are as in the toolkit, with a row for each instance that thinning kept: coordinates, feature_raw, feature_process,
// algorithm_raw, algorithm_process, algorithm_bin, algorithm_svm, good_algos, beta_easy, portfolio and portfolio_svm.
// Solvers count from 1, and 0 is none. algorithm_svm_held_out and portfolio_svm_held_out have the predictions that the
// scores rest on, and selection says of every instance whether it is dissimilar, ViSA or removed.
//
// projection_matrix, svm_table and footprint_performance cover all instances, and stopped runs add two columns to
// svm_table. projection_matrix_METHOD is the projection that was tried and does not lead.
//
// bounds, bounds_prunned, footprint_SOLVER_good and footprint_SOLVER_best hold rings that are separated by NaN,NaN, and
// holes run clockwise. In three dimensions a footprint is the triangles of its surface. An empty one has no file.
//
// The figures are the toolkit's, of all instances, with one for each of the 28 largest sources and of up to 48 features.
// In file names, anything but letters, digits and "+-." becomes "_".
//
// # summary.json
//
//   - instances counts those with results, and analysed those with features that thinning kept.
//   - method, features and projection give the leading projection and each feature's coefficients. In three dimensions,
//     each of the viewpoints has its solvers, counted from 0, and two directions.
//   - candidates has the same for each projection that was tried, with the selector that chooses by place in it.
//   - answer has the sentences with which the report opens, findings has them in full, and notes and unchecked say what
//     limits them.
//   - solvers has each one's good_count, its share good with an interval, its wins, the means all and selected, the
//     classifier's rates and the footprints' coverage.
//   - selector, oracle, leader, lead, single_best, single_best_proven and ties are the comparisons. selector is the choice
//     that the report recommends, and is not charged for features.
//   - unthinned and thinned repeat solvers and the comparisons, for all instances and for those that thinning kept.
//   - selections has each phase of thinning, as "thin --json" prints it.
//   - statistics has Tables 4 to 6 of Alipour, Muñoz and Smith-Miles: feature_tests, on all instances and with Welch and rank
//     tests added, and the regressions on_counters, on_features and on_size, on what thinning kept. Counters whose names end
//     in "seconds" are left out.
package publish
