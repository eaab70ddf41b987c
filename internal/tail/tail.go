// Package tail keeps the end of a stream, such as a solver's standard error.
package tail

import (
	"strings"
	"sync"
)

// Size is the most bytes that a Buffer keeps.
const Size = 1024

// Buffer is a writer that is safe for concurrent use. The zero value is ready.
type Buffer struct {
	mu   sync.Mutex
	kept []byte
	head []byte
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.head = append(b.head, p[:min(len(p), Size-len(b.head))]...)
	b.kept = append(b.kept, p[max(0, len(p)-Size):]...)
	b.kept = append(b.kept[:0], b.kept[max(0, len(b.kept)-Size):]...)
	return len(p), nil
}

// Reset forgets what was written.
func (b *Buffer) Reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.kept, b.head = b.kept[:0], b.head[:0]
}

// Head returns the start of what was written, where a program that prints a long stack trace names the cause.
func (b *Buffer) Head() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.head)
}

// After returns reason, followed by what the buffer holds.
func (b *Buffer) After(reason string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if text := strings.TrimSpace(string(b.kept)); text != "" {
		return reason + "; standard error ends: " + Text(text)
	}
	return reason
}

// Text makes any bytes fit for a message or a terminal: valid UTF-8, no control characters but line ends.
func Text(raw string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (r < ' ' || r >= 0x7f && r < 0xa0) {
			return ' '
		}
		return r
	}, raw)
}
