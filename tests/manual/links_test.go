package manual

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/tests/internal/manual"
)

// pages names all pages of the manual, from the module's root.
func pages(t *testing.T) []string {
	root := os.DirFS(testenv.Root(t))
	var names []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/guides/*.md"} {
		matches, err := fs.Glob(root, pattern)
		testenv.Must(t, err)
		if len(matches) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		names = append(names, matches...)
	}
	return names
}

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// hasAnchor reports whether a heading of the page gets that anchor, by GitHub's rules.
func hasAnchor(page manual.Page, anchor string) bool {
	for _, line := range page.Prose {
		match := heading.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		if strings.ReplaceAll(words, " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksResolve(t *testing.T) {
	linked := map[string]bool{"README.md": true}
	for _, name := range pages(t) {
		prose := strings.Join(manual.Read(t, name).Prose, "\n")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := match[1]
			if strings.Contains(target, "://") {
				continue
			}
			relative, anchor, _ := strings.Cut(target, "#")
			file := name
			if relative != "" {
				file = path.Join(path.Dir(name), relative)
				linked[file] = true
			}
			if _, err := os.Stat(filepath.Join(testenv.Root(t), file)); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, target)
			} else if anchor != "" && !hasAnchor(manual.Read(t, file), anchor) {
				t.Errorf("%s links to %s, which has no such heading", name, target)
			}
		}
	}
	for _, name := range pages(t) {
		if !linked[name] {
			t.Errorf("no other page links to %s", name)
		}
	}
}
