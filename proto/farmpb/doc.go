// Package farmpb holds the messages that the ledger stores and the queue carries.
package farmpb
