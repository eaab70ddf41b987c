// Package measure is the measuring protocol: what one pinned slot does with the jobs that it is given.
//
// docs/measuring.md describes the protocol for users. These rules complete it:
//
//   - Jobs that take only milliseconds go through their rounds together, up to 64 at a time. A longer job records its runs
//     as they finish, so a kill loses only the runs in flight and those of the last quarter of a second.
//   - A job's runs spread over idle slots only if they take over 0.1 s, and longer than making the instance. A solver's
//     later runs may then start before its first has timed out, and are stopped when it does.
//   - Making, reading, describing or certifying an instance may take an hour, or the wall limit if that is more. Time during
//     which the worker is suspended counts against no limit.
//   - If a sweep of a certifying problem lists none of that problem's own solvers, one is run untimed for the certificate.
//
// # Racing
//
// The first round starts with the solvers that have lately won on that generator. A solver whose earlier runs were fast
// enough is stopped only once its mean over all runs is sure to exceed the cutoff. The runs that a leader stopped are
// measured again if it turns out slower than thought by more than the square root of the cutoff.
package measure
