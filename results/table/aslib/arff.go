package aslib

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// A declaration is an @ATTRIBUTE line.
type declaration struct {
	name       string
	categories []string // the values that it lists in braces; nil if it lists none, or only numbers
}

func parseDeclaration(text string) (declaration, error) {
	name, kind, err := cutARFF(text, " \t{")
	listed, isList := strings.CutPrefix(strings.TrimSpace(kind), "{")
	if err != nil || !isList {
		return declaration{name: name}, err
	}
	end := strings.LastIndex(listed, "}")
	if end < 0 {
		return declaration{}, errors.New("a brace is not closed")
	}
	categories, err := splitARFF(listed[:end])
	isWord := func(category string) bool {
		_, err := csvfile.ParseFinite(category)
		return err != nil
	}
	if !slices.ContainsFunc(categories, isWord) {
		categories = nil
	}
	return declaration{name, categories}, err
}

// eachARFFRow calls visit for every row of an ARFF file, with the attributes. The first of them must be leading.
func eachARFFRow(f *userfile.Folder, name string, leading []string, visit func(attributes []declaration, cells []string) error) error {
	file, err := f.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(userfile.Text(file))
	lines.Buffer(nil, 1<<20)
	lines.Split(scanLines)
	var attributes []declaration
	inData := false
	for number := 1; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		var cells []string
		switch {
		case line == "" || line[0] == '%':
		case inData:
			cells, err = splitARFF(line)
			if err == nil && len(cells) != len(attributes) {
				err = fmt.Errorf("%d values for %d attributes", len(cells), len(attributes))
			} else if err == nil {
				err = visit(attributes, cells)
			}
		case strings.EqualFold(strings.Fields(line)[0], "@attribute"):
			var attribute declaration
			attribute, err = parseDeclaration(line[len("@attribute"):])
			attributes = append(attributes, attribute)
		case strings.EqualFold(strings.TrimRight(line, ", "), "@data"): // CPMP-2015 has a comma there.
			inData = true
			isCalled := func(a declaration, name string) bool { return strings.EqualFold(a.name, name) }
			if len(attributes) < len(leading) || !slices.EqualFunc(attributes[:len(leading)], leading, isCalled) {
				err = fmt.Errorf("the first attributes must be %s", strings.Join(leading, ", "))
			}
		}
		if err != nil {
			return userfile.Error(f.Path(name), number, err)
		}
	}
	err = lines.Err()
	if err == nil && !inData {
		err = errors.New("no @DATA line")
	}
	if err != nil {
		return userfile.Error(f.Path(name), 0, err)
	}
	return nil
}

// scanLines is bufio.ScanLines, and also ends a line at a lone carriage return.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func splitARFF(line string) (cells []string, err error) {
	for more := true; more; {
		var cell string
		cell, line, err = cutARFF(line, ",")
		if err != nil {
			return nil, err
		}
		cells = append(cells, cell)
		line, more = strings.CutPrefix(strings.TrimSpace(line), ",")
		if !more && line != "" {
			return nil, fmt.Errorf("text after a closing quote: %.40q", line)
		}
	}
	return cells, nil
}

// cutARFF returns the first value, which is quoted or ends before one of the stops, and what follows it.
func cutARFF(text, stops string) (value, rest string, err error) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] != '\'' && text[0] != '"' {
		end := strings.IndexAny(text, stops)
		if end < 0 {
			end = len(text)
		}
		return strings.TrimSpace(text[:end]), text[end:], nil
	}
	var unquoted []byte
	for i := 1; i < len(text); i++ {
		c := text[i]
		if c == text[0] {
			return string(unquoted), text[i+1:], nil
		}
		if c == '\\' && i+1 < len(text) {
			i++
			c = text[i]
			if control := strings.IndexByte("nrt", c); control >= 0 {
				c = "\n\r\t"[control]
			}
		}
		unquoted = append(unquoted, c)
	}
	return "", "", errors.New("a quote is not closed")
}

var arffEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func quoteARFF(text string) string {
	if text != "" && !strings.ContainsAny(text, " ,'\"%{}?@\\\n\r\t") {
		return text
	}
	return "'" + arffEscaper.Replace(text) + "'"
}

type attribute struct {
	name, kind string
	cell       func(row int) string
}

func writeARFF(w io.Writer, relation string, rows int, attributes []attribute) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "@RELATION %s\n\n", quoteARFF(relation))
	for _, a := range attributes {
		fmt.Fprintf(out, "@ATTRIBUTE %s %s\n", quoteARFF(a.name), a.kind)
	}
	fmt.Fprint(out, "\n@DATA\n")
	cells := make([]string, len(attributes))
	for row := range rows {
		for c, a := range attributes {
			cells[c] = a.cell(row)
		}
		fmt.Fprintln(out, strings.Join(cells, ","))
	}
	return out.Flush()
}
