//go:build linux

package measure

import (
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func sweepUsing(t *testing.T, self ownExecutable, files ...*farmpb.File) (*Sweep, error) {
	s := &Sweep{Sweep: &farmpb.Sweep{Files: files}, dir: t.TempDir(), installed: map[string]stamp{}}
	return s, s.providePrograms(t.Context(), self, nil)
}

func TestAWorkerMayHaveAnotherRuntimeButNoOtherLibrary(t *testing.T) {
	path := filepath.Join(t.TempDir(), "library")
	testenv.Must(t, os.WriteFile(path, []byte("the worker's"), 0o600))
	_, err := sweepUsing(t, ownExecutable{}, &farmpb.File{Path: path, Hash: "the login node's", Installed: true, Runtime: true})
	testenv.Must(t, err)
	_, err = sweepUsing(t, ownExecutable{}, &farmpb.File{Path: path, Hash: "the login node's", Installed: true})
	if !strings.Contains(fmt.Sprint(err), "library differs") {
		t.Errorf("got %v", err)
	}
}

func TestAReplacementWithTheSameSizeAndDateIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "library")
	testenv.Must(t, os.WriteFile(path, []byte("old"), 0o600))
	s, err := sweepUsing(t, ownExecutable{}, &farmpb.File{Path: path, Hash: hex.EncodeToString(testenv.Sure(trace.HashFile(path))), Installed: true})
	testenv.Must(t, err)
	testenv.Must(t, s.checkInstalled())
	testenv.Must(t, os.WriteFile(path+".new", []byte("new"), 0o600))
	date := testenv.Sure(os.Stat(path)).ModTime()
	testenv.Must(t, os.Chtimes(path+".new", date, date))
	testenv.Must(t, os.Rename(path+".new", path))
	if s.checkInstalled() == nil {
		t.Error("the change went unnoticed")
	}
}

func buildProgram(t *testing.T, flags ...string) string {
	path := filepath.Join(t.TempDir(), "program")
	compile := exec.Command(testenv.Tool(t, "gcc"), append(flags, "-o", path, "-x", "c", "-")...)
	compile.Stdin = strings.NewReader("int main(void) { return 0; }")
	testenv.Must(t, compile.Run())
	return path
}

func TestPluginsOutliveTheExecutableOnASharedFileSystem(t *testing.T) {
	original := buildProgram(t)
	self := testenv.Sure(shelter(original, t.TempDir()))
	testenv.Must(t, os.Remove(original))
	testenv.Must(t, exec.Command(self.path).Run())
}

func TestAnExecutableThatCannotBeCopiedIsWatched(t *testing.T) {
	original := buildProgram(t, "-Wl,-rpath,$ORIGIN/lib")
	s, err := sweepUsing(t, testenv.Sure(shelter(original, t.TempDir())))
	testenv.Must(t, err)
	testenv.Must(t, s.checkInstalled())
	testenv.Must(t, os.Remove(original))
	if s.checkInstalled() == nil {
		t.Error("the change went unnoticed")
	}
}
