package trace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

func newMirror(tb testing.TB) Mirror {
	dir := testenv.Sure(filepath.EvalSymlinks(tb.TempDir()))
	m := Mirror{Root: filepath.Join(dir, "root"), Home: filepath.Join(dir, "home")}
	testenv.Must(tb, os.Mkdir(m.Root, 0o700))
	testenv.Must(tb, os.Mkdir(m.Home, 0o700))
	return m
}

func write(tb testing.TB, path, content string) {
	testenv.Must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	testenv.Must(tb, os.WriteFile(path, []byte(content), 0o600))
}

// The kernel is the oracle: whatever a path leads to among the originals, it leads to in a copy made of what Add lists.
func TestAPathLeadsToTheSameFileInTheCopy(t *testing.T) {
	route := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "x", "y", "file", "a/..", "."}), 1, 4),
		func(names []string) string { return strings.Join(names, "/") })
	rapid.Check(t, func(r *rapid.T) {
		m := newMirror(t)
		for _, folder := range []string{".", "a", "b", "a/b"} {
			write(t, filepath.Join(m.Home, folder, "file"), folder)
			for _, link := range []string{"x", "y"} {
				start := rapid.SampledFrom([]string{"", m.Home + "/"}).Draw(r, "start")
				testenv.Must(t, os.Symlink(start+route.Draw(r, "target"), filepath.Join(m.Home, folder, link)))
			}
		}
		root := t.TempDir()
		for range 10 {
			path := m.Home + "/" + route.Draw(r, "path") + "/file"
			for _, file := range testenv.Sure(m.Add(path, false)) {
				switch file.Kind {
				case Present:
					testenv.Must(t, os.MkdirAll(root+file.Path, 0o700))
				case Link:
					testenv.Must(t, ignoreExisting(os.Symlink(file.Target, root+file.Path)))
				case Read:
					write(t, root+file.Path, string(testenv.Sure(os.ReadFile(file.Path))))
				}
			}
			// A path that leads nowhere reads as empty.
			want, _ := os.ReadFile(path)
			mirrored, _ := os.ReadFile(m.Root + path)
			copied, _ := os.ReadFile(root + path)
			if string(mirrored) != string(want) || string(copied) != string(want) {
				r.Fatalf("%s leads to %q, but to %q in the mirror and %q in the copy", path, want, mirrored, copied)
			}
		}
	})
}

func TestWhatBelongsToTheMachine(t *testing.T) {
	for path, want := range map[string]string{
		"/etc/ld.so.cache": "machine", "/etc/hosts": "machine", "/usr/lib/locale/C.utf8/LC_CTYPE": "machine",
		"/usr/lib/x86_64-linux-gnu/gconv/gconv-modules.cache": "machine", "/usr/lib/jvm/java-17/lib/server/classes.jsa": "machine",
		"/lib/aarch64-linux-gnu/libc.so.6": "runtime", "/lib64/ld-linux-x86-64.so.2": "runtime", "/usr/lib64/libstdc++.so.6": "runtime", "/bin/sh": "runtime",
		"/usr/lib/x86_64-linux-gnu/libglpk.so.40": "", "/lib/x86_64-linux-gnu/libminisat.so.2": "", "/opt/solver/lib/libc.so.6": "",
		"/etc/solver.conf": "", "/run/media/disk/solver": "", "/dev/shm/solver": "", "/processes/solver": "",
	} {
		got := ""
		if isMachines(path) {
			got = "machine"
		} else if IsRuntime(path) {
			got = "runtime"
		}
		if got != want {
			t.Errorf("%s counts as %q, want %q", path, got, want)
		}
	}
}

func relatedNames(tb testing.TB, m Mirror, script string) []string {
	found, err := m.Related(Findings{}, []string{"sh", "-c", script})
	testenv.Must(tb, err)
	var names []string
	for _, file := range found.Files {
		if file.Kind == Read {
			names = append(names, strings.TrimPrefix(file.Path, m.Home+"/"))
		}
	}
	slices.Sort(names)
	return names
}

func newProject(tb testing.TB) Mirror {
	m := newMirror(tb)
	for name, content := range map[string]string{
		"bin/stage.sh": `exec "$(dirname "$0")/../tools/last.py"`, "tools/last.py": "import os, helper as h\n", "tools/helper.py": "",
		"pkg/__init__.py": "", "pkg/deep/rare.py": "", "pkg/notes.txt": "", "big.cfg": "", "log.txt": "", "plot.py": "",
	} {
		write(tb, filepath.Join(m.Home, name), content)
	}
	return m
}

func TestScriptsLeadToWhatTheyName(t *testing.T) {
	m := newProject(t)
	for script, want := range map[string]string{
		"slow && bin/stage.sh >> log.txt":             "bin/stage.sh tools/helper.py tools/last.py",
		"# see plot.py\nsolve " + m.Home + "/big.cfg": "big.cfg",
		"from pkg import x":                           "pkg/__init__.py pkg/deep/rare.py",
	} {
		got := strings.Join(relatedNames(t, m, script), " ")
		if got != want {
			t.Errorf("%q leads to %q, want %q", script, got, want)
		}
	}
}

func FuzzScripts(f *testing.F) {
	for _, seed := range []string{"bin/stage.sh", "import a.b, ..c as d", `"$x"/../log.txt ./. ${y}/plot.py`, "from . import"} {
		f.Add(seed)
	}
	m := newProject(f)
	f.Fuzz(func(t *testing.T, script string) {
		names := relatedNames(t, m, script)
		if slices.Contains(names, "log.txt") || slices.Contains(names, "pkg/notes.txt") {
			t.Errorf("%q leads to a file that may be an output: %v", script, names)
		}
	})
}
