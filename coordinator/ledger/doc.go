// Package ledger is the coordinator's bbolt file: the only truth about sweeps and results.
//
// Each sweep has one list of records that only grows, keyed by sequence. A revision is a way of reading that list: it
// copies nothing, and changes nothing that an earlier revision shows. All of a sweep but its programs lies in one
// bucket, so that damage to it hurts no other sweep. Every value has a checksum that also covers its key.
//
// The list is keyed by sequence because appending is what bbolt does fastest. Records are numbered without gaps, so a
// lost one is noticed. The ledger stores a sweep's expanded parameter sets, so an old revision opens without its plugins
// or expressions.
//
// # A sweep's bucket
//
//   - The head has the latest revision's owner and progress, and the number of records. A start reads nothing else of a
//     finished sweep.
//   - Each revision is a zstd difference from an earlier one that is stored whole.
//   - A log that a record names always has an entry, so a missing one is damage.
//   - The spans say which columns each stretch of records is about, so that a revision can skip those that it does not use.
//
// # Rewriting and locking
//
// Converting format 1, compacting and repairing all write a new file, and rename it when it is whole. A command that only
// reads converts format 1 into a temporary file.
//
// On some file systems flock binds only one node. The writer therefore holds ledger.lock, a file that it created
// exclusively and rewrites several times a second, and checks before and after each commit that the lock and the ledger
// are still its own. A successor on another machine waits for a sign of life and then copies the ledger, so that a writer
// that was only frozen can do no harm. A client that was given a folder has the coordinator rewrite the lock, and looks
// for the change, which tells the folder from a copy.
package ledger
