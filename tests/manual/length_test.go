package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// A newcomer should be able to read the whole manual. Words are counted as by wc -w.
func TestManualIsShort(t *testing.T) {
	const limit = 23000
	words := 0
	for _, name := range pages(t) {
		if name == "CHANGELOG.md" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(testenv.Root(t), name))
		testenv.Must(t, err)
		words += len(strings.Fields(string(content)))
	}
	if words >= limit {
		t.Errorf("the manual has %d words, and must stay under %d", words, limit)
	}
}
