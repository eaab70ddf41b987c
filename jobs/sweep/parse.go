package sweep

import (
	"bytes"
	"errors"
	"io"
	"os"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// MaxFileSize keeps a sweep, which carries its file, well within one NATS message.
const MaxFileSize = 512 << 10

// Read parses a sweep file. It checks the keys and their types, and leaves their meaning to package jobs.
// Mistakes are reported with their line.
func Read(path string) (*Spec, error) {
	source, err := readSmall(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	return Parse(path, source)
}

// Parse is [Read] for a file's content. The path becomes the Spec's Path, and is not opened.
func Parse(path string, source []byte) (*Spec, error) {
	spec := &Spec{Path: path}
	where, err := decodeFile(path, source, reflect.ValueOf(spec).Elem())
	if err != nil {
		return nil, err
	}
	spec.origin = &origin{places: where, source: bytes.Clone(source), parsed: spec.Clone()}
	return spec, nil
}

// readSmall reads just enough of a file to tell that it is too large.
func readSmall(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

func decodeFile(path string, source []byte, into reflect.Value) (places, error) {
	if len(source) > MaxFileSize {
		return places{}, usage.Errorf("%s: a sweep file is at most %d KiB; use ranges and globs for long lists", path, MaxFileSize>>10)
	}
	// Comments may be in any encoding, so bytes that are not UTF-8 are replaced and not refused.
	text, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), source)
	if err != nil {
		return places{}, usage.Errorf("%s: %w", path, err)
	}
	where, err := findPlaces(path, text)
	if err != nil {
		return places{}, err
	}
	document := map[string]any{}
	err = toml.Unmarshal(text, &document)
	if err != nil {
		return places{}, explainSyntax(path, text, err)
	}
	return where, decoder{where}.table("", document, into)
}

func explainSyntax(path string, text []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	decoding, located := errors.AsType[*toml.DecodeError](err)
	if !located {
		return usage.Errorf("%s: %s", path, message)
	}
	line, column := decoding.Position()
	if strings.HasPrefix(message, "invalid escape") {
		return usage.Errorf(`%s:%d: a backslash has a meaning of its own within "double quotes": put patterns and paths in 'single quotes'`, path, line)
	}
	lines := bytes.SplitN(text, []byte("\n"), line+1)
	if line <= len(lines) && column <= len(lines[line-1]) {
		character, _ := utf8.DecodeRune(lines[line-1][column-1:])
		if character >= utf8.RuneSelf { // The library would show its first byte as a character of its own.
			return usage.Errorf("%s:%d: column %d has %U, %s", path, line, column, character, describeCharacter(character))
		}
	}
	return usage.Errorf("%s:%d: %s", path, line, message)
}

// describeCharacter names what word processors and web pages put in place of plain characters.
func describeCharacter(character rune) string {
	switch {
	case character == '\u00a0' || character == '\u202f':
		return "a no-break space: replace it by an ordinary space"
	case unicode.IsSpace(character):
		return "a special space: replace it by an ordinary space"
	case unicode.Is(unicode.Cf, character):
		return "an invisible character: delete it"
	case unicode.Is(unicode.Quotation_Mark, character):
		return `a typographic quote: replace it by " or '`
	case unicode.Is(unicode.Dash, character):
		return "a typographic dash: replace it by -"
	}
	return "which may only stand within quotes or in a comment"
}
