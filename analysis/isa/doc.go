// Package isa is Instance Space Analysis (Smith-Miles and Muñoz 2023) with the instance selection of Alipour, Muñoz and
// Smith-Miles (2023). It projects a table's instances to two or three axes on which solvers' performance shows as regions.
// A result depends on the table and the options alone, never on the number of cores.
//
// # Departures from the MATLAB toolkit
//
// docs/analysis.md describes the stages. They depart from the toolkit as follows.
//
//   - Labels: a result at exactly 5% is good, a tie for best goes to the solver with most outright wins, and a solver that
//     is never good stays.
//   - PRELIM: results are not divided by the best, as in the paper. A feature with no interquartile range is not clipped.
//   - Thinning runs before and after feature selection, in row order and on unclipped features. It compares the sets of good
//     solvers for equality, as the paper says, and marks a close instance with other good solvers as ViSA. It skips a θ that
//     leaves under 30 dissimilar instances. Among dozens of unrelated features, its time approaches the square of the rows.
//   - SIFTED clusters on absolute correlation, around medoids, and swaps features in place of a genetic search.
//   - PILOT is solved exactly, with orthonormal axes and the most spread on the first. Partial least squares is by SIMPLS.
//     The separating projection is the best of four starts.
//   - In three dimensions, the first two axes are the plane from which all solvers' results are best recovered. The figures,
//     the boundary and fill use those two. Footprints are bodies, and the hull is that of the farthest instances in 1,000
//     directions.
//   - CLOISTER has no limit on the number of features.
//   - PYTHIA: every classifier but the SVM gives a probability, and is tuned on its squared error. The neighbours are among
//     at most 20,000 instances, and their number is the same for all solvers. Trees and forests are tuned in depth. The SVM
//     is class-weighted and tuned on balanced accuracy over 30 random settings, and the pick is the solver with the most
//     precise SVM that says good.
//   - TRACE3 first drops a triangle whose inside or surroundings are impure. The shape starts at 2.5 times the radius that
//     joins 95% of its instances into large pieces, and has at most 3,000 corners. It loses pieces under a twentieth of it,
//     and there is none under 1% of the space.
//   - The legacy footprints keep holes and pieces, and best footprints never overlap. They exist in two dimensions only.
//
// # options.json
//
// Keys match in any letter case, with or without underscores. These are the keys and their defaults:
//
//	general.seed                                1
//	perf.MaxPerf, .AbsPerf                      false
//	perf.epsilon, .betaThreshold                0.05, 0.55
//	auto.preproc, .featsel                      true
//	bound.flag, norm.flag                       true
//	prelim.iqrMultiplier, .nanThreshold         5, 0.2
//	selvars.feats, .algos                       all columns
//	selvars.smallscaleflag, .smallscale         off; it replaces thinning
//	selvars.fileidxflag, .fileidx               off; it replaces thinning
//	selvars.densityflag, .mindistance, .type    true, the threshold rule, Ftr&Good
//	sifted.flag, clust.flag                     true
//	sifted.rho, .pval, .K, .Replicates          0.3, 0.05, 10, 100
//	pilot.method, .dims, .analytic              best, 2, false; the method "standard" is pilot
//	pilot.alpha                                 1; the weight of the results in PILOT's error
//	pilot.viewGroups                            each solver alone; lists of solvers' numbers from 1
//	cloister.pval, .corrThreshold               0.05, 0.7
//	pythia.classifier, .kFold                   knn, 5; pythia.useknn also chooses the classifier
//	pythia.ispolykrnl, .useweights              false; for the SVM
//	pythia.params                               searched; per solver C and the kernel scale, or C and γ with .uselibsvm
//	trace.method, .PI                           trace3, 0.6
//	trace.minInstances, .minAreaFrac            4, 0.01; for trace3
//	trace.usesim                                true; for legacy
//	outputs.csv, .png                           true
//
// The names of earlier releases, such as pbldr, sbound, oracle and footprint, are read too. If a file names no method, it
// gets pilot with pilot.analytic, .ntries or .alpha, the SVM with any key for that, and the legacy footprints, with a
// purity of 0.55, with trace.usesim.
package isa
