package solve

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/solverfarm/solverfarm/internal/usage"
)

func TestAnArchiveIsNotOverwritten(t *testing.T) {
	var packed bytes.Buffer
	archive, path := tar.NewWriter(&packed), filepath.Join(t.TempDir(), "all.tar")
	members := fstest.MapFS{"one.max": {Data: []byte("p max 2 1\nn 1 s\nn 2 t\na 1 2 3\n")}}
	err := errors.Join(archive.AddFS(members), archive.Close(), os.WriteFile(path, packed.Bytes(), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	_, err = File(t.Context(), path+":one.max", Options{FlowPath: path})
	if !usage.Is(err) {
		t.Errorf("got %v", err)
	}
	_, err = File(t.Context(), path+":one.max", Options{FlowPath: path + ".flow"})
	if err != nil {
		t.Errorf("the archive no longer serves: %v", err)
	}
}
