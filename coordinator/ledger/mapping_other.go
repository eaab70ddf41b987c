//go:build !linux

package ledger

import "go.etcd.io/bbolt"

func readAhead(*bbolt.Tx) {}

func releasePages(*bbolt.Tx) {}
