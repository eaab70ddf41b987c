// Package command serves executables through the plugin contract: as solvers and, for a problem
// that a sweep defines, as generators, feature extractors and validators.
//
// Its process adopts and reaps every orphan below it, so it must not share a process with
// anything else that starts programs.
//
// A run's log holds both streams, up to 100 of its output files, how it ended and the limits that it had. Each line carries
// the wall and CPU time by which it had been printed, to about 20 ms. Patterns and the validator see everything while a run
// is fresh, and afterwards read the log. Patterns ignore line ends of any kind, trailing spaces, a byte-order mark and
// colour codes.
//
// # Faults of the machine
//
// These failures are the machine's, and are not recorded:
//
//   - TMPDIR is missing, read-only or mounted noexec.
//   - The run failed on a full disk that had less room than the command's output limit.
//   - The run ended near the limit of "ulimit -t", even with an answer.
//   - The run shows the signal or message of another ulimit, and that limit is low: under the output limit, 1,024 files,
//     4,096 processes, 8 MiB of stack, 64 KiB of locked memory, or twice the memory that the run may use.
//   - The run met a stale file handle on NFS.
//   - The run failed while the kernel's OOM killer struck, and held no more than it may.
//
// A bus error, a failure to start a process, and a full disk that has room again may be the fault of either side. Such a run
// is repeated, and is a crash the third time.
package command
