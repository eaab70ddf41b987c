// Package hide blots secrets out of what programs print.
package hide

import (
	"bytes"
	"strconv"
)

const (
	// A shorter value, or a shorter number, is a switch such as "on" or "16". Hiding it would blot out half of any log.
	shortestSecret = 4
	shortestNumber = 8
	// piece is the length from which part of a secret counts as one.
	piece = 8
)

// Secrets is a set of values to hide. The zero value hides nothing.
type Secrets struct {
	lines [][]byte
}

// NewSecrets takes each line of each value as a secret.
func NewSecrets(values [][]byte) Secrets {
	var s Secrets
	for _, value := range values {
		for line := range bytes.Lines(value) {
			line = bytes.TrimSpace(line)
			_, err := strconv.ParseFloat(string(line), 64)
			if len(line) >= shortestNumber || len(line) >= shortestSecret && err != nil {
				s.lines = append(s.lines, line)
			}
		}
	}
	return s
}

// None reports whether there is nothing to hide.
func (s Secrets) None() bool { return len(s.lines) == 0 }

// InPlace overwrites every secret in data with asterisks, and reports whether there was one.
func (s Secrets) InPlace(data []byte) (found bool) { return blot(data, s.lines) }

// InText returns the text with asterisks for every secret.
func (s Secrets) InText(text string) string {
	data := []byte(text)
	s.InPlace(data)
	return string(data)
}

// InExcerpt also hides pieces of secrets, for a short text that was cut from a longer one or has been quoted.
func (s Secrets) InExcerpt(text string) string {
	var pieces [][]byte
	for _, line := range s.lines {
		size := min(piece, len(line))
		for start := range len(line) - size + 1 {
			pieces = append(pieces, line[start:start+size])
		}
	}
	data := []byte(text)
	blot(data, pieces)
	return string(data)
}

// blot finds all the places first, since secrets may overlap.
func blot(data []byte, secrets [][]byte) (found bool) {
	var places [][]byte
	for _, secret := range secrets {
		for rest := data; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			places = append(places, rest[at:at+len(secret)])
			rest = rest[at+1:]
		}
	}
	for _, place := range places {
		for i := range place {
			place[i] = '*'
		}
	}
	return len(places) > 0
}
