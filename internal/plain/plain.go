// Package plain makes any text safe to show in a terminal, by spelling out the characters that a terminal would obey.
package plain

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Text spells out control characters other than tab and line feed, such as \x1b, and bytes that are not UTF-8.
// JSON keeps its meaning, because the characters that JSON may hold raw are spelled as JSON spells them.
func Text(text string) string {
	var safe strings.Builder
	for {
		at, size := firstUnsafe(text)
		if at == len(text) && safe.Len() == 0 {
			return text
		}
		safe.WriteString(text[:at])
		if at == len(text) {
			return safe.String()
		}
		safe.WriteString(spell(text[at : at+size]))
		text = text[at+size:]
	}
}

// firstUnsafe returns the position and size of the first character to spell out, or the text's length.
func firstUnsafe(text string) (at, size int) {
	for at < len(text) {
		if first := text[at]; first >= ' ' && first <= '~' || first == '\n' || first == '\t' {
			at++
			continue
		}
		character, size := utf8.DecodeRuneInString(text[at:])
		// The marks of writing direction can make a line read as another.
		if size == 1 || unicode.IsControl(character) || unicode.Is(unicode.Bidi_Control, character) {
			return at, size
		}
		at += size
	}
	return at, 0
}

func spell(character string) string {
	if character[0] < ' ' || !utf8.ValidString(character) {
		return fmt.Sprintf(`\x%02x`, character[0])
	}
	code, _ := utf8.DecodeRuneInString(character)
	return fmt.Sprintf(`\u%04x`, code)
}

// Writer passes all that is written through [Text]. It is safe for concurrent use.
type Writer struct {
	out io.Writer

	mu sync.Mutex
	// held is the start of a character whose other bytes may come with the next write.
	held string
}

// NewWriter returns a Writer. The caller flushes it at the end.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := w.held + string(data)
	end := endOfWholeCharacters(text)
	w.held = text[end:]
	_, err := io.WriteString(w.out, Text(text[:end]))
	if err != nil {
		return 0, err
	}
	return len(data), nil
}

// Flush writes the start of a character that was never completed.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.held == "" {
		return nil
	}
	_, err := io.WriteString(w.out, Text(w.held))
	w.held = ""
	return err
}

func endOfWholeCharacters(text string) int {
	for start := max(0, len(text)-utf8.UTFMax+1); start < len(text); start++ {
		if !utf8.FullRuneInString(text[start:]) {
			return start
		}
	}
	return len(text)
}
