// Package tune searches a solver's parameter space for the setting with the least cost, and tests it against the
// default on instances that the search never saw. A farm does all of the measuring.
//
// The search measures in batches, of which up to 32 are under way at once and none waits for another. Each is a revision
// of a sweep named NAME-tune-ID-N, for which workers copy the solver's files and start their helpers anew. These sweeps
// are removed when the search ends, and only the test's NAME-tune-ID stays. search.jsonl holds the state of the search, and
// is refused if the solver, the space, the instances or the limits have changed.
//
// Where settings disagree on an answer, a confirmed answer stands, then the default's, and then that of most settings.
//
// # summary.json
//
//   - best and arguments give the best setting, as values by name and as switches. is_default says that nothing beat the
//     default.
//   - test is what "compare --json" prints, with the default as A and the best as B. proven says that it shows a gain.
//   - budget_seconds, spent_seconds, settings, runs and capped_runs give the size of the search.
//   - trajectory lists each setting that was the best, from when, and its training cost.
//   - effects has the forest's estimate of each changed parameter's share of the gain.
//   - wrong and crashed list such settings, each with an instance and the reason.
//   - portfolio has the settings that --portfolio wrote, and sweep is the test's name in the farm.
package tune
