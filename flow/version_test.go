package flow

import (
	"testing"
	"testing/fstest"
)

func TestSourceVersionFollowsTokensOnly(t *testing.T) {
	version := func(source string) string {
		return SourceVersion(fstest.MapFS{"a.go": {Data: []byte(source)}, "other.go": {Data: []byte(source + "x")}}, "a.go")
	}
	base := version("package a\nconst n = 4\n")
	if got := version("// Package a.\npackage a; const n   =  /* four */ 4 // more\r\n"); got != base {
		t.Errorf("comments and layout changed the version from %s to %s", base, got)
	}
	for _, source := range []string{"package a\nconst n = 5\n", "package a\nvar n = 4\n", "package a\nconst n = \"4\"\n"} {
		if version(source) == base {
			t.Errorf("%q has the same version", source)
		}
	}
}
