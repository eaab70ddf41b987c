// Package coordinator keeps a farm's ledger, feeds its jobs to the queue, and commits their results.
//
// Only runs are stored. What is waiting and what is under way is worked out again at every start.
// Delivery is at least once: whatever is in doubt is fed again. The first result for a run stands.
//
// The comments on [Coordinator] say which lock or goroutine owns each piece of its state.
//
// # Words
//
//   - A job is all the work on one instance.
//   - A task is what a worker is given: a job's missing runs of one width in cores, or a single run once it is spread.
//   - A lane holds the tasks of one revision that need the same of a worker.
//   - A delivery is a task from when it is fed until it is finished or taken back.
//   - A lease is the name by which a worker claims a delivery.
//   - An experiment is a job of one run under a setting of its own, which a client adds to a revision without a plan.
//   - A job's setbacks are what has gone wrong with it, and what it therefore needs.
//
// # A task's states
//
//	pending ── fed ──▶ in a stream ── claimed ──▶ held ── its last gap is filled ──▶ finished
//	   ▲                   │                      │ │ └─ a run is committed, and the task stays held
//	   ├─── not claimed ───┘                      │ └─── spread: each run becomes a pending or a held task
//	   └─── handed back, its worker is lost, ─────┘
//	        or its result has opened new gaps
//
// A job is finished when its row has no gaps. It fails if its instance cannot be made, or if it takes three workers down
// without recording a run.
//
// # Lanes
//
// A lane's tasks have the same cores and a power-of-two memory class, which is split where a worker's size falls inside
// it. Single runs, suspects, and jobs that need a long allocation or lack a file have lanes of their own. Each lane has
// a JetStream stream in memory that holds a window of its tasks. The answer to a worker's heartbeat lists the lanes that
// it can run, and it fetches from those only what its idle cores need. That answer also says whether some worker idles
// for lack of tasks, in which case a long task's runs are spread over idle slots.
//
// # Delivery
//
// Nothing is acknowledged through JetStream, whose InProgress cannot reveal a lost lease and whose delivery counts do
// not survive every fault. These rules take its place:
//
//   - A heartbeat lists the jobs that a worker holds. Leases are timed on a clock that stops during the coordinator's outages.
//   - A job that has left its stream and is not claimed within a lease is fed again.
//   - At any doubt a stream is replaced, under a name that was never used.
//   - Results go straight to the collector, which commits many in one transaction and then answers. Until then the
//     worker keeps them.
package coordinator
