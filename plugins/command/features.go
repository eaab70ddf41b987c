package command

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solverfarm/solverfarm/internal/lazy"
)

// mostFeatures bounds what one instance adds to a message and to the ledger.
const mostFeatures = 2000

// features are what a feature command printed, in its order.
type features struct {
	names  []string
	values []float64
}

type numberedLine struct {
	number int
	text   string
}

const assignmentForm = `([^\s=,;]+)=([^\s=,;]+)`

var (
	// pair is a line with one feature: the name ends at the first separator, or else at the first space.
	pair = lazy.Regexp(`^([^=:,;\t]+?)\s*[=:]\s*(.*)$|^([^\s=:,;]+)\s+([^\s,;].*)$|^([^,;\t]+?)\s*[,;\t]\s*(.*)$`)
	// assignments is a line with several, each an assignment.
	assignment  = lazy.Regexp(assignmentForm)
	assignments = lazy.Regexp(`^(` + assignmentForm + `([\s,;]+|$)){2,}$`)
)

// parseFeatures reads a JSON object, a header and one row, or lines of a name and a value.
func parseFeatures(output []byte) (features, error) {
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), output)
	if err != nil {
		return features{}, err
	}
	var lines []numberedLine
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))) {
		number++
		if strings.Trim(line, " \t\n,;") != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			lines = append(lines, numberedLine{number, strings.Trim(line, " \n")})
		}
	}
	var f features
	switch {
	case len(lines) == 0:
	case strings.HasPrefix(lines[0].text, "{"):
		err = f.readObject(decoded)
	case len(lines) == 2 && isHeader(lines[0].text):
		err = f.readTable(lines[0], lines[1])
	case isHeader(lines[0].text) && separatorOf(lines[0].text) != ' ':
		err = fmt.Errorf("line %d is a header, which needs exactly one row below it, not %d", lines[0].number, len(lines)-1)
	default:
		err = f.readPairs(lines)
	}
	if err == nil && len(f.names) == 0 {
		err = errors.New("it has no features")
	}
	return f, err
}

// readObject uses a YAML parser, which keeps the order and also takes the NaN that Python puts in JSON.
func (f *features) readObject(text []byte) error {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if err != nil {
		return fmt.Errorf("it is not a JSON object: %w", err)
	}
	if !errors.Is(decoder.Decode(&yaml.Node{}), io.EOF) {
		return errors.New("something follows the JSON object")
	}
	for entry := range slices.Chunk(document.Content[0].Content, 2) {
		if len(entry) < 2 || entry[1].Kind != yaml.ScalarNode {
			return fmt.Errorf("line %d: %.40q is not a single number", entry[0].Line, entry[0].Value)
		}
		err := f.add(entry[1].Line, entry[0].Value, entry[1].Value)
		if err != nil {
			return err
		}
	}
	return nil
}

func isHeader(line string) bool {
	return !strings.ContainsAny(line, "=:") && !slices.ContainsFunc(cells(line, separatorOf(line)), func(cell string) bool {
		_, err := featureValue(cell)
		return err == nil && cell != ""
	})
}

func separatorOf(header string) rune {
	for _, separator := range "\t;,|" {
		if strings.ContainsRune(header, separator) {
			return separator
		}
	}
	return ' '
}

func cells(line string, separator rune) []string {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
	record, _ := reader.Read() // With lazy quotes, every line is a record.
	return record
}

func (f *features) readTable(header, row numberedLine) error {
	separator := separatorOf(header.text)
	names, values := cells(header.text, separator), cells(row.text, separator)
	if len(names) != len(values) {
		return fmt.Errorf("line %d has %d names, but line %d has %d values", header.number, len(names), row.number, len(values))
	}
	for i, name := range names {
		if strings.TrimSpace(name) == "" && (i == 0 || strings.TrimSpace(values[i]) == "") {
			continue // A data frame's index, or a separator at the end of the line.
		}
		err := f.add(row.number, name, values[i])
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *features) readPairs(lines []numberedLine) error {
	for _, line := range lines {
		var found [][]string
		if text := strings.TrimSpace(line.text); assignments().MatchString(text) {
			found = assignment().FindAllStringSubmatch(text, -1)
		} else if m := pair().FindStringSubmatch(text); m != nil {
			found = [][]string{{text, m[1] + m[3] + m[5], m[2] + m[4] + m[6]}}
		} else {
			return fmt.Errorf("line %d: %.60q is not a name and a value", line.number, text)
		}
		for _, m := range found {
			err := f.add(line.number, m[1], m[2])
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *features) add(line int, name, text string) error {
	name = strings.Trim(name, " \t\"'")
	value, err := featureValue(text)
	switch {
	case err != nil:
		return fmt.Errorf("line %d: the value of %.40q, %.40q, is not a number such as 1234.5; print anything else on standard error", line, name, text)
	case name == "" || len(name) > longestValue || strings.ContainsFunc(name, unicode.IsControl) || isNumber(name):
		return fmt.Errorf("line %d: %.40q is not a name for a feature", line, name)
	case slices.Contains(f.names, name):
		return fmt.Errorf("line %d: %q comes twice", line, name)
	case len(f.names) == mostFeatures:
		return fmt.Errorf("line %d: there are more than %d features", line, mostFeatures)
	}
	f.names, f.values = append(f.names, name), append(f.values, value)
	return nil
}

func isNumber(text string) bool {
	value, err := featureValue(text)
	return err == nil && !math.IsNaN(value)
}

// featureValue returns NaN for a missing value, and for an infinite one, which no analysis can use.
func featureValue(text string) (float64, error) {
	text = strings.ToLower(strings.Trim(text, " \t\""))
	switch text {
	case "", "na", "n/a", "null", "none", "?", "-nan":
		return math.NaN(), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if math.IsInf(value, 0) {
		return math.NaN(), err
	}
	return value, err
}
