// Package publish writes a selector for people and programs: the model, report.html, summary.json, the figures and
// its picks.
//
// test.csv has the columns Instances, solver and best, and schedule if there is one. solver is the pick of the
// cross-validation. A pick that ties counts as the best, and best is empty if no solver has a result. The figures
// best_solver, best_solver_by_source and accuracy are Figures 1 to 3 of Herrmann et al. (2022).
//
// # summary.json
//
// Every score is a [selector.Score].
//
//   - instances counts those with results, training those that trained the model, and folds those of the cross-validation.
//   - answer has the sentences with which the report opens, findings has them in full, and notes and unchecked say what
//     limits them.
//   - model is the chosen kind, with its settings, the number of settings tried, the rows of the refit, validation_accuracy
//     and validation_good. Its test is the score of the cross-validation.
//   - contenders has the same for each kind. After a search, their test is the score on the test fifth.
//   - steps lists the feature steps that the model pays for, and schedule has its limit and the runs presolve and fallback.
//   - families has the score pooled, and that of each of the 50 largest sources. It is null unless two sources have
//     parameter sets of their own. Beyond 20 sources, several are held out together.
//   - own_folds is the score by ASlib's rules, with the single best as hindsight. It is null unless the scenario has folds.
//   - rules is a tree of depth 3 that explains the picks, scored on a fifth of the instances. It is not the model.
//   - importance has each feature's good_lost, the good picks that are lost when it is shuffled (Breiman 2001).
//   - confusion counts instances by best solver (row) and pick (column), in the order of solvers.
//   - wins and sources say, overall and for each source, how often each solver is best and how many instances are unsolved.
//     A tie goes to the solver with most outright wins.
//
// # predict --json
//
// picks has each instance with its solver, any features outside the training range, and any runs presolve and schedule.
// outside counts the instances with such features, and score is null if the input has no results.
package publish
