// Package plugins is what a solver's or a problem's author implements, and the library that
// serves it to a worker. A plugin is a main package that calls [Serve]:
//
//	func main() {
//		plugins.Serve(plugins.Plugin{Solvers: []plugins.Solver{{Name: "mine", Problem: "maxflow", New: newEngine}}})
//	}
//
// The library, not the solver, reads the clock.
//
// # What a solver can rely on
//
//   - Runs share the instance. It is a [File] unless the plugin has a [Problem] of that name, which needs only Name and
//     Read to have each instance parsed once.
//   - Calling stop takes tens of nanoseconds. Solvers poll because a timer on a pinned core fires late. One that overruns
//     its limit by 10% and 250 ms is killed.
//   - The clock is the process's, with GOMAXPROCS set to the run's cores, so all goroutines are timed. One that outlives
//     Solve is charged to later runs.
//   - Child processes are timed if Solve waits for them. One that is still there afterwards is killed, and the run is a crash.
//   - Go's collector runs between runs. During one, it waits until about 1 GiB of garbage has piled up, or until the plugin
//     nears its memory limit.
//   - Standard output is discarded, also that of C code and children, but printing is timed. The end of standard error is
//     kept if the process dies.
//   - A panic, an error from Load or Solve, or an empty objective is a crash of that run only. An objective such as
//     "unknown" or "NaN" makes it unsolved.
//   - When a sweep compares objectives, overrunning the budget by more than 1% and 10 ms is a time-out.
//
// Rebuilding a plugin measures all of its solvers again, unless they state a [Version]. Package plugins/builtin is a full
// example of a problem.
package plugins
