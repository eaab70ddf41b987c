package sweep

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

// Marshal returns the Spec as a sweep file, which [Parse] turns into an equal Spec.
// If the Spec was parsed and has not been edited, that is its own file, with its comments.
func (s *Spec) Marshal() []byte {
	text := s.format()
	if s.origin != nil && bytes.Equal(text, s.origin.parsed.format()) {
		return bytes.Clone(s.origin.source)
	}
	return text
}

// Write saves the Spec as a sweep file, and replaces any file of that name. Relative paths are written as they are.
func (s *Spec) Write(path string) error { return os.WriteFile(path, s.Marshal(), 0o666) }

// A section is a table's header with its keys. The top of the file has no header.
type section struct {
	header string
	key    string // as places knows the table
	pairs  []pair
}

type pair struct{ key, value string }

func (s *Spec) format() []byte {
	var text bytes.Buffer
	for _, section := range s.sections() {
		if section.header != "" {
			text.WriteString("\n" + section.header + "\n")
		}
		for _, pair := range section.pairs {
			text.WriteString(formatKey(pair.key) + " = " + pair.value + "\n")
		}
	}
	return text.Bytes()
}

func (s *Spec) sections() []section {
	sections := []section{{}}
	for _, f := range fieldsOf(reflect.ValueOf(s).Elem()) {
		switch {
		case f.value.IsZero():
		case f.value.Type() == reflect.TypeFor[[]Instances]():
			for i := range f.value.Len() {
				sections = append(sections, section{"[[" + f.key + "]]", join(f.key, strconv.Itoa(i+1)), pairsOf(f.value.Index(i))})
			}
		case f.value.Type() == reflect.TypeFor[*Program]():
			sections = append(sections, section{"[" + f.key + "]", f.key, pairsOf(f.value.Elem())})
		case f.value.Kind() == reflect.Map:
			for _, name := range namesIn(f.value) {
				header := "[" + f.key + "." + formatKey(name.String()) + "]"
				sections = append(sections, section{header, join(f.key, name.String()), pairsOf(f.value.MapIndex(name))})
			}
		default:
			sections[0].pairs = append(sections[0].pairs, pair{f.key, formatField(f)})
		}
	}
	return sections
}

func namesIn(table reflect.Value) []reflect.Value {
	names := table.MapKeys()
	slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	return names
}

// pairsOf lists a map's entries, or the fields of a struct that are set.
func pairsOf(table reflect.Value) []pair {
	var pairs []pair
	if table.Kind() == reflect.Map {
		for _, name := range namesIn(table) {
			pairs = append(pairs, pair{name.String(), format(table.MapIndex(name))})
		}
		return pairs
	}
	for _, f := range fieldsOf(table) {
		emptyMap := f.value.Kind() == reflect.Map && f.value.Len() == 0
		if !f.value.IsZero() && !emptyMap {
			pairs = append(pairs, pair{f.key, formatField(f)})
		}
	}
	return pairs
}

func formatField(f field) string {
	if f.single && f.value.Len() == 1 {
		return format(f.value.Index(0))
	}
	return format(f.value)
}

func format(value reflect.Value) string {
	switch value := value.Interface().(type) {
	case string:
		return quote(value)
	case float64:
		return formatNumber(value)
	case time.Duration:
		return quote(formatDuration(value))
	case Size:
		return quote(value.String())
	case Term:
		return formatTerm(value)
	case Value:
		return formatValue(value)
	case Param:
		if len(value) == 1 {
			return formatTerm(value[0])
		}
	case []Value:
		if len(value) == 1 && value[0].Arguments == nil {
			return formatValue(value[0])
		}
	}
	var parts []string
	switch value.Kind() {
	case reflect.Pointer:
		return format(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			parts = append(parts, format(value.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Map:
		for _, pair := range pairsOf(value) {
			parts = append(parts, formatKey(pair.key)+" = "+pair.value)
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return fmt.Sprint(value.Interface())
}

func formatNumber(number float64) string {
	if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return strconv.FormatInt(int64(number), 10)
	}
	return strings.ToLower(strconv.FormatFloat(number, 'g', -1, 64)) // TOML writes nan and inf in lower case.
}

func formatTerm(term Term) string {
	if term.Formula != "" {
		return quote(term.Formula)
	}
	return formatNumber(term.Number)
}

func formatValue(value Value) string {
	key, text := "value", quote(value.Text)
	switch {
	case value.Arguments != nil:
		text = format(reflect.ValueOf(value.Arguments))
	case value.File != "":
		key, text = "file", quote(value.File)
	}
	switch {
	case value.Name != "":
		return fmt.Sprintf("{ name = %s, %s = %s }", quote(value.Name), key, text)
	case key == "file":
		return fmt.Sprintf("{ file = %s }", text)
	}
	return text
}

var bareKey = lazy.Regexp(`^[A-Za-z0-9_-]+$`)

func formatKey(key string) string {
	if bareKey().MatchString(key) {
		return key
	}
	return quote(key)
}

// quote prefers single quotes for text with backslashes, so that patterns stay readable.
func quote(text string) string {
	needsEscape := func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }
	if strings.ContainsAny(text, `\"`) && !strings.ContainsFunc(text, needsEscape) {
		return "'" + text + "'"
	}
	var quoted strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case !unicode.IsPrint(r):
			fmt.Fprintf(&quoted, `\U%08X`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}
