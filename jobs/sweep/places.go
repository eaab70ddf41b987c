package sweep

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// The TOML library's time grows with the square of a table's keys and of a key's parts, so both are limited first.
const (
	maxKeysInTable = 2000
	maxKeyParts    = 16
)

// places knows the line of every key of a file. Keys are dotted and in lower case, with [[instances]] tables counted
// from 1: "instances.2.params.a".
type places struct {
	path  string
	lines map[string]int
}

// placeFinder walks through a file once, from its start to its end.
type placeFinder struct {
	places
	text         []byte
	offset, line int
	keysIn       map[string]int // by table
	instances    int            // the [[instances]] tables so far
}

// findPlaces stops at a syntax error without reporting it, since decoding the file will.
func findPlaces(path string, text []byte) (places, error) {
	f := &placeFinder{places: places{path: path, lines: map[string]int{}}, text: text, line: 1, keysIn: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(text)
	var table string
	for parser.NextExpression() {
		var err error
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			err = f.notePair(table, node)
		} else {
			table, err = f.noteHeader(node)
		}
		if err != nil {
			return places{}, err
		}
	}
	return f.places, nil
}

func (f *placeFinder) noteHeader(header *unstable.Node) (table string, err error) {
	table, err = f.noteKey("", header)
	if table == "instances" && header.Kind == unstable.ArrayTable {
		f.instances++
	}
	if first, _, _ := strings.Cut(table, "."); first == "instances" {
		table = join(first, strconv.Itoa(f.instances)) + strings.TrimPrefix(table, first)
		f.lines[table] = f.line
	}
	return table, err
}

func (f *placeFinder) notePair(table string, pair *unstable.Node) error {
	key, err := f.noteKey(table, pair)
	if err != nil {
		return err
	}
	return f.noteValue(key, pair.Value())
}

func (f *placeFinder) noteValue(key string, value *unstable.Node) error {
	position := 0
	for children := value.Children(); children.Next(); {
		position++
		var err error
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			err = f.notePair(key, child)
		case unstable.InlineTable:
			err = f.noteValue(join(key, strconv.Itoa(position)), child)
		case unstable.Array:
			err = f.noteValue(key, child)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *placeFinder) noteKey(table string, node *unstable.Node) (key string, err error) {
	key = table
	for parts := node.Key(); parts.Next(); {
		offset := max(f.offset, int(parts.Node().Raw.Offset))
		f.line += bytes.Count(f.text[f.offset:offset], []byte("\n"))
		f.offset = offset
		if strings.Count(key, ".") >= maxKeyParts || len(key) > 1000 {
			return "", usage.Errorf("%s:%d: this key is longer or nested deeper than any in a sweep", f.path, f.line)
		}
		table, key = key, join(key, strings.ToLower(string(parts.Node().Data)))
		if _, seen := f.lines[key]; !seen {
			f.lines[key] = f.line
			f.keysIn[table]++
		}
		if f.keysIn[table] > maxKeysInTable {
			return "", usage.Errorf("%s:%d: a table may have at most %d keys", f.path, f.line, maxKeysInTable)
		}
	}
	return key, nil
}

func join(table, key string) string {
	if table == "" {
		return key
	}
	return table + "." + key
}

// nearest returns the key if the file has it, or else the table around it, or else nothing.
func (p places) nearest(key string) string {
	key = strings.ToLower(key)
	for key != "" && p.lines[key] == 0 {
		key = key[:max(0, strings.LastIndex(key, "."))]
	}
	return key
}

// wrap puts err at a key's line. It keeps nil.
func (p places) wrap(key string, err error) error {
	if err == nil {
		return nil
	}
	if line := p.lines[p.nearest(key)]; line > 0 {
		return usage.Errorf("%s:%d: %w", p.path, line, err)
	}
	return usage.Errorf("%s: %w", p.path, err)
}

// origin is what a parsed Spec remembers of its file. It never changes.
type origin struct {
	places
	source []byte
	parsed *Spec
}

// Wrap marks err as a mistake of the user's at a key, such as "runs", "commands.mine.run" or "instances.2.params.a".
// The error names the key's file and line, unless the key has been edited since it was read. Wrap keeps nil.
func (s *Spec) Wrap(key string, err error) error {
	if err == nil {
		return nil
	}
	if s.origin != nil {
		written := s.origin.nearest(key)
		if s.textAt(written) == s.origin.parsed.textAt(written) {
			return s.origin.wrap(key, err)
		}
	}
	return usage.Errorf("%s: %s: %w", cmp.Or(s.Path, s.Name, "the sweep"), key, err)
}

// Errorf is [Spec.Wrap] for a new error.
func (s *Spec) Errorf(key, format string, args ...any) error {
	return s.Wrap(key, fmt.Errorf(format, args...))
}

// textAt spells out the values at, within and around a key, so that two Specs can be compared there.
func (s *Spec) textAt(key string) string {
	var text strings.Builder
	for _, section := range s.sections() {
		for _, pair := range section.pairs {
			at := strings.ToLower(join(section.key, pair.key))
			if key == "" || strings.HasPrefix(at+".", key+".") || strings.HasPrefix(key, at+".") {
				text.WriteString(at + "=" + pair.value + "\n")
			}
		}
	}
	return text.String()
}
