package command

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// mostVariables is the limit of the SAT solvers themselves.
const mostVariables = 1 << 28

var errNotCNF = errors.New("the instance is not a DIMACS CNF formula")

// model holds +1, -1 or 0 for each variable, by its number.
type model []int8

// badModel says why a printed model is none.
type badModel string

func (b badModel) Error() string { return string(b) }

// findModel returns the model in the first source that has one, or nil. Its error is a badModel.
func findModel(sources []*source) (model, error) {
	for _, source := range sources {
		found, err := modelIn(source)
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// modelIn reads "v" lines, or a file as minisat writes it: "SAT", then the literals. Of several models it takes the last.
func modelIn(source *source) (model, error) {
	var found model
	ended, bare := true, false
	for line := range source.Lines() {
		text := bytes.TrimSpace(runlog.Plain(line.Text))
		if source.isFile && line.Start == 0 && string(text) == "SAT" {
			bare = true
			continue
		}
		literals, marked := bytes.CutPrefix(text, []byte("v"))
		marked = marked && len(literals) > 0 && (literals[0] == ' ' || literals[0] == '\t')
		if !marked && !bare {
			continue
		}
		for word := range bytes.FieldsSeq(literals) {
			if ended {
				found = model{0}
			}
			literal, err := parseLiteral(word)
			if err != nil {
				return nil, badModel(fmt.Sprintf("its model holds %.40q, which is not a literal", word))
			}
			if found.value(literal) < 0 {
				return nil, badModel(fmt.Sprintf("its model holds both %d and %d", literal, -literal))
			}
			found, ended = found.with(literal), literal == 0
		}
	}
	return found, nil
}

func parseLiteral(word []byte) (int, error) {
	literal, err := strconv.Atoi(string(word))
	if err != nil || literal > mostVariables || literal < -mostVariables {
		return 0, errNotCNF
	}
	return literal, nil
}

// value is positive for a true literal, negative for a false one, and 0 if the model leaves it open.
func (m model) value(literal int) int8 {
	switch {
	case literal >= len(m) || -literal >= len(m):
		return 0
	case literal < 0:
		return -m[-literal]
	}
	return m[literal]
}

func (m model) with(literal int) model {
	if missing := max(literal, -literal) + 1 - len(m); missing > 0 {
		m = append(m, make(model, missing)...)
	}
	if literal > 0 {
		m[literal] = 1
	} else if literal < 0 {
		m[-literal] = -1
	}
	return m
}

// satisfies returns nil, a badModel that names a false clause, errNotCNF, or the error of reading.
func (m model) satisfies(formula io.Reader) error {
	lines := bufio.NewScanner(formula)
	lines.Buffer(nil, 1<<30)
	lines.Split(files.ScanLines)
	check := clauseCheck{model: m, open: map[int]bool{}}
	hasHeader := false
	for lines.Scan() {
		check.line++
		line := bytes.TrimSpace(runlog.Plain(lines.Bytes()))
		switch {
		case len(line) == 0 || line[0] == 'c':
		case !hasHeader:
			words := bytes.Fields(line)
			if len(words) != 4 || string(words[0]) != "p" || string(words[1]) != "cnf" {
				return errNotCNF
			}
			hasHeader = true
		case line[0] == '%': // SATLIB's files end so.
			return check.result()
		default:
			err := check.take(line)
			if err != nil {
				return err
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return lines.Err()
	case !hasHeader:
		return errNotCNF
	}
	return check.result()
}

// clauseCheck follows a formula's clauses, which may span lines or share one.
type clauseCheck struct {
	model model
	line  int
	// These describe the clause under way. open holds its literals that the model leaves open.
	started, satisfied bool
	open               map[int]bool
	// falseLine is where the first false clause ends, or 0.
	falseLine int
}

func (c *clauseCheck) take(line []byte) error {
	for word := range bytes.FieldsSeq(line) {
		literal, err := parseLiteral(word)
		if err != nil {
			return err
		}
		c.started = true
		switch value := c.model.value(literal); {
		case literal == 0:
			c.endClause()
		case value > 0 || c.open[-literal]:
			c.satisfied = true
		case value == 0:
			c.open[literal] = true
		}
	}
	return nil
}

func (c *clauseCheck) endClause() {
	if !c.satisfied && c.falseLine == 0 {
		c.falseLine = c.line
	}
	c.started, c.satisfied = false, false
	if len(c.open) > 0 {
		c.open = map[int]bool{}
	}
}

func (c *clauseCheck) result() error {
	if c.started { // The last clause may lack its 0.
		c.endClause()
	}
	if c.falseLine > 0 {
		return badModel(fmt.Sprintf("its model does not satisfy the clause in line %d of the formula", c.falseLine))
	}
	return nil
}
