package artifact

import (
	"bytes"
	"testing"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func newWriter() *writer {
	return &writer{
		sweep: &farmpb.Sweep{Folder: "/study/my sweeps"}, top: "/study",
		files: map[string]*farmpb.File{"/study/bench/a.cnf": {Hash: "1"}, "/study/tool": {Hash: "2"}},
	}
}

func TestOnlyPathsToWhatIsHeldBecomeRelative(t *testing.T) {
	for text, want := range map[string]string{
		`files = "/study/bench/*.cnf"`:                  `files = "../bench/*.cnf"`,
		`run = ["/study/tool", "--log=/dev/null"]`:      `run = ["../tool", "--log=/dev/null"]`,
		`exec "/study/my sweeps/real" /study/other`:     `exec "./real" /study/other`,
		`"/study/my sweeps/{mode}.cfg"`:                 `"./{mode}.cfg"`,
		"#!/bin/sh\nPATH=/study/bench:/usr/bin a/study": "#!/bin/sh\nPATH=../bench:/usr/bin a/study",
	} {
		got := string(newWriter().relocate([]byte(text)))
		if got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func FuzzRelocate(f *testing.F) {
	for _, seed := range []string{`"/study/tool"`, "/*", "=/ :// (/study/bench/{", "/../study/tool"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got := newWriter().relocate(text)
		if !bytes.Contains(text, []byte("study")) && !bytes.Equal(got, text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
