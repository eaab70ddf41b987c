package command

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// keywords are texts of which every match of an expression contains one. Searching for them keeps
// a proof file of gigabytes from being matched line by line. Nil says that none are known.
type keywords [][]byte

func (k keywords) allow(text []byte) bool {
	return k == nil || slices.ContainsFunc(k, func(keyword []byte) bool { return bytes.Contains(text, keyword) })
}

func (k keywords) shortest() int {
	if k == nil {
		return 0
	}
	return len(slices.MinFunc(k, func(a, b []byte) int { return len(a) - len(b) }))
}

func keywordsOf(expression string) keywords {
	parsed, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil
	}
	return keywordsIn(parsed)
}

func keywordsIn(node *syntax.Regexp) keywords {
	var found keywords
	switch node.Op {
	case syntax.OpLiteral:
		// The replacement character also matches bytes that are not UTF-8.
		if node.Flags&syntax.FoldCase == 0 && !slices.Contains(node.Rune, utf8.RuneError) {
			found = keywords{[]byte(string(node.Rune))}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, part := range node.Sub {
			if candidate := keywordsIn(part); candidate.shortest() > found.shortest() {
				found = candidate
			}
		}
	case syntax.OpAlternate:
		for _, alternative := range node.Sub {
			more := keywordsIn(alternative)
			if more == nil {
				return nil
			}
			found = append(found, more...)
		}
	}
	return found
}
