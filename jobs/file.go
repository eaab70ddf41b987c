// Package jobs turns a sweep file into jobs: it parses and checks the file, expands its
// parameters, and gives every instance and column the identity under which results are kept.
package jobs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// maxFileSize keeps a sweep, which carries its file, well within one NATS message.
const maxFileSize = 512 << 10

// sweepFile is the TOML as written. Fields of type any take more than one TOML type.
type sweepFile struct {
	Name        string                    `toml:"name"`
	Problem     string                    `toml:"problem"`
	Solvers     []string                  `toml:"solvers"`
	Runs        int64                     `toml:"runs"`
	Seed        int64                     `toml:"seed"`
	Timeout     any                       `toml:"timeout"`
	WallLimit   any                       `toml:"wall_limit"`
	MemoryLimit any                       `toml:"memory_limit"`
	Cutoff      *float64                  `toml:"cutoff"`
	NeverCut    []string                  `toml:"never_cut"`
	Features    string                    `toml:"features"`
	CPU         string                    `toml:"cpu"`
	Measure     string                    `toml:"measure"`
	Maximize    bool                      `toml:"maximize"`
	Timing      string                    `toml:"timing"`
	Tolerance   float64                   `toml:"tolerance"`
	Extension   string                    `toml:"extension"`
	Instances   []instancesTable          `toml:"instances"`
	Commands    map[string]commandTable   `toml:"commands"`
	Plugins     map[string]programTable   `toml:"plugins"`
	Generators  map[string]programTable   `toml:"generators"`
	Extractors  map[string]programTable   `toml:"extractors"`
	Validator   *programTable             `toml:"validator"`
	Settings    map[string]map[string]any `toml:"settings"`
}

type instancesTable struct {
	Generator   string         `toml:"generator"`
	Repetitions *int64         `toml:"repetitions"`
	Where       string         `toml:"where"`
	Params      map[string]any `toml:"params"`
	Files       any            `toml:"files"`
	Source      string         `toml:"source"`
	Memory      any            `toml:"memory"`
}

type programTable struct {
	Run   []string `toml:"run"`
	Files any      `toml:"files"`
}

type commandTable struct {
	Run         []string `toml:"run"`
	Files       any      `toml:"files"`
	Objective   string   `toml:"objective"`
	Seconds     string   `toml:"seconds"`
	Check       *bool    `toml:"check"`
	ExitCodes   []int32  `toml:"exit_codes"`
	OutputLimit any      `toml:"output_limit"`
}

// readFile returns the parsed file, its bytes, and where each key stands.
func readFile(path string) (*sweepFile, []byte, places, error) {
	source, err := readSmall(path)
	if err != nil {
		return nil, nil, places{}, usage.Mark(err)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), source)
	if err != nil {
		return nil, nil, places{}, usage.Errorf("%s: %w", path, err)
	}
	file := &sweepFile{Runs: 5, Seed: 1, Timeout: "10m"}
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(file); err != nil {
		return nil, nil, places{}, explainDecoding(path, err)
	}
	return file, source, findPlaces(path, text), nil
}

func readSmall(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(source) > maxFileSize {
		return nil, fmt.Errorf("%s: a sweep file is at most %d KiB; use ranges and globs for long lists", path, maxFileSize>>10)
	}
	return source, err
}

var typeMismatch = regexp.MustCompile(`cannot (?:decode|store) (?:TOML )?(.+?) in(?:to)? (?:.* of type )?(\S+)$`)

func explainDecoding(path string, err error) error {
	decoding, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return usage.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	line, _ := decoding.Position()
	key := decoding.Key()
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return usage.Errorf("%s:%d: %w", path, line, unknownKey(key))
	}
	message := strings.TrimPrefix(decoding.Error(), "toml: ")
	if match := typeMismatch.FindStringSubmatch(message); match != nil {
		message = fmt.Sprintf("%s must be %s (found: %s)", strings.Join(key, "."), describeType(match[2]), match[1])
	}
	return usage.Errorf("%s:%d: %s", path, line, message)
}

func describeType(goType string) string {
	switch strings.TrimPrefix(goType, "*") {
	case "string":
		return "text in quotes"
	case "int64", "int32":
		return "a whole number"
	case "float64":
		return "a number"
	case "bool":
		return "true or false"
	case "[]string":
		return `a list such as ["a", "b"]`
	case "[]int32":
		return "a list of whole numbers"
	case "[]jobs.instancesTable":
		return "written as [[instances]]"
	}
	return "a table"
}

// unknownKey follows a key through the file's tables up to the part that is not there.
func unknownKey(key []string) error {
	table := reflect.TypeFor[sweepFile]()
	for _, part := range key {
		for table.Kind() == reflect.Slice || table.Kind() == reflect.Pointer {
			table = table.Elem()
		}
		if table.Kind() == reflect.Map {
			table = table.Elem()
			continue
		}
		field, known := fieldOf(table, part)
		if field != nil {
			table = field
			continue
		}
		if top, _ := fieldOf(reflect.TypeFor[sweepFile](), part); top != nil {
			return fmt.Errorf("the key %q belongs at the top of the file, above the first [table]", part)
		}
		return usage.Unknown("key", part, known)
	}
	return fmt.Errorf("unknown key %q", strings.Join(key, "."))
}

func fieldOf(table reflect.Type, key string) (found reflect.Type, known []string) {
	if table.Kind() != reflect.Struct {
		return nil, nil
	}
	for field := range table.Fields() {
		known = append(known, field.Tag.Get("toml"))
		if strings.EqualFold(field.Tag.Get("toml"), key) {
			found = field.Type
		}
	}
	return found, known
}
