package jobs

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// places knows the line of every key. Keys are dotted, with [[tables]] counted from 1: "instances.2.params.a".
type places struct {
	path  string
	lines map[string]int
}

func findPlaces(path string, text []byte) places {
	p := places{path: path, lines: map[string]int{}}
	line, counted := 1, 0
	note := func(prefix string, node *unstable.Node) string {
		for parts := node.Key(); parts.Next(); {
			if offset := int(parts.Node().Raw.Offset); offset > counted {
				line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
			}
			prefix += strings.ToLower(string(parts.Node().Data)) + "."
			if _, seen := p.lines[prefix]; !seen {
				p.lines[prefix] = line
			}
		}
		return prefix
	}
	var noteValue func(prefix string, pair *unstable.Node)
	noteValue = func(prefix string, pair *unstable.Node) {
		prefix = note(prefix, pair)
		for children := pair.Value().Children(); pair.Value().Kind == unstable.InlineTable && children.Next(); {
			noteValue(prefix, children.Node())
		}
	}
	var parser unstable.Parser
	parser.Reset(text)
	for table, blocks := "", 0; parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			noteValue(table, node)
			continue
		}
		table = note("", node)
		if rest, ok := strings.CutPrefix(table, "instances."); ok {
			if node.Kind == unstable.ArrayTable {
				blocks++
			}
			table = "instances." + strconv.Itoa(blocks) + "." + rest
			p.lines[table] = line
		}
	}
	return p
}

// wrap puts err at a key or, if the file lacks that, at the table around it. It keeps nil.
func (p places) wrap(key string, err error) error {
	if err == nil {
		return nil
	}
	for parts := strings.Split(strings.ToLower(key), "."); len(parts) > 0; parts = parts[:len(parts)-1] {
		if line, ok := p.lines[strings.Join(parts, ".")+"."]; ok {
			return usage.Errorf("%s:%d: %w", p.path, line, err)
		}
	}
	return usage.Errorf("%s: %w", p.path, err)
}

func (p places) errorf(key, format string, args ...any) error {
	return p.wrap(key, fmt.Errorf(format, args...))
}
