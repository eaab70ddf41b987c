// Package results turns the ledger's records into rows of checked measurements, and rows into a bundle.
//
// A record holds some runs of one instance, and is never changed. An instance's key is a hash of its file or its recipe.
// A column's key is a hash of all that its solver is told, so a limit is part of it only if the solver is told that limit.
//
// A row is what one revision's [Rules] make of an instance's records. They hold each run to the revision's limits, apply
// later readings of the logs, compare the answers, and check that every cut of a race is still proven. A run that is left
// without a result is a gap. The gaps define all work: plan counts them, and the coordinator feeds them.
package results
