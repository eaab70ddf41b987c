// Package publish words and draws a comparison of solvers: the report, and what compare prints.
//
// The tables are ranking, details, metrics, pairs, by_family, metrics_by_family and by_instance and, where the data allows,
// scaling, anytime, speedup and hosts. There is a scatter plot for every pair of up to five solvers, and otherwise for the
// first against each other.
//
// # summary.json
//
// A number that is unknown is null.
//
//   - solvers is in the order of the ranking. Each has name, solved, par2, par10, sgm, shapley, marginal, scaled_sgm (over
//     the best solver's), log_score, gap, wins, uniquely_solved, and unsolved by status. A raced solver has its bounds in
//     at_least.
//   - virtual_best has name, solved, par2, par10 and sgm.
//   - pairs has a [compare.Comparison] for each pair, with p_holm.
//   - winner is a solver's name or empty, answer has the sentences below the ranking, and notes says what to know of the input.
//   - usage, families, scaling, anytime, speedups and hosts have the numbers of the other tables.
//
// "compare --json" prints a [compare.Changes]. "run --json" has the scores under ranking, and its comparisons with the
// previous revision under rebuilds.
package publish
