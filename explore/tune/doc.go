// Package tune searches a solver's parameter space for the setting with the least cost, and tests it against the
// default on instances that the search never saw. A farm does all of the measuring.
//
// The search asks the farm for one run at a time, as a [farm.Series], and keeps a few more under way than there are
// slots. Its runs and then its test are revisions of one sweep, NAME-tune-ID. A search resumes from the runs that the
// ledger has of that sweep. search.json in the output folder only names the sweep, lists the settings that a test has
// shown to be wrong, and has a hash by which a change of the solver, the space, the instances or the limits is refused.
//
// Where settings disagree on an answer, a confirmed answer stands. Otherwise the default runs on that instance and
// decides, and if it has no answer, most settings do.
//
// # summary.json
//
//   - best and arguments give the best setting, as values by name and as switches. is_default says that nothing beat the
//     default.
//   - test is what "compare --json" prints, with the default as A and the best as B. proven says that it shows a gain.
//   - budget_seconds, spent_seconds, settings, runs and capped_runs give the size of the search.
//   - trajectory lists each setting that was the best, from when, and its training cost.
//   - effects has the model's estimate of each changed parameter's share of the gain.
//   - wrong and crashed list such settings, each with an instance and the reason.
//   - portfolio has the settings that --portfolio wrote, and sweep is the search's name in the farm.
package tune
