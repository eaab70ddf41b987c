package lock

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

func acquired(t *testing.T, dir string) *Lock {
	t.Helper()
	l, err := Acquire(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, l.Release()) })
	return l
}

func TestALivingHolderKeepsOthersOut(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	l := testenv.Sure(Acquire(dir))
	if _, err := Acquire(dir); !errors.Is(err, ErrHeld) || !errors.Is(CheckFree(dir), ErrHeld) {
		t.Errorf("a second writer got %v, and a reader %v", err, CheckFree(dir))
	}
	testenv.Must(t, errors.Join(l.Release(), CheckFree(dir)))
	if acquired(t, dir).Contested {
		t.Error("a lock that was released is contested")
	}
}

func TestOneOfManyTakesOverFromTheDead(t *testing.T) {
	t.Parallel()
	if thisMachine() == "" {
		t.Skip("this system cannot tell that a process has ended")
	}
	ended := exec.Command("true")
	testenv.Must(t, ended.Run())
	dead := thisProcess("dead", 0)
	dead.Pid = ended.Process.Pid
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, File), dead.encode(), 0o600))

	var winners atomic.Int32
	var contenders sync.WaitGroup
	for range 16 {
		contenders.Go(func() {
			l, err := Acquire(dir)
			if err == nil && !l.Contested {
				winners.Add(1)
				t.Cleanup(func() { testenv.Must(t, l.Release()) })
			} else if !errors.Is(err, ErrHeld) {
				t.Errorf("a contender got %v", err)
			}
		})
	}
	contenders.Wait()
	if files := testenv.Sure(os.ReadDir(dir)); winners.Load() != 1 || len(files) != 1 {
		t.Errorf("%d took the lock, and left %v", winners.Load(), files)
	}
}

func TestACopyIsAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	dir, copied := t.TempDir(), t.TempDir()
	original := acquired(t, dir)
	testenv.Must(t, os.CopyFS(copied, os.DirFS(dir)))
	proof := original.Beat()
	if !testenv.Sure(Shows(dir, proof)) || testenv.Sure(Shows(copied, proof)) {
		t.Error("a beat does not tell the folder from its copy")
	}
	if !acquired(t, copied).Contested {
		t.Error("a lock was taken from a living process without any doubt")
	}
	testenv.Must(t, original.Verify())
}

func FuzzLockFile(f *testing.F) {
	f.Add([]byte(""))
	f.Add([]byte(`{"token":"x","pid":-1,"beat":`))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), File)
		testenv.Must(t, os.WriteFile(path, content, 0o600))
		seen := testenv.Sure(look(path))
		if seen.isDead() || seen.watch(0) != nil {
			t.Error("the holder of a file that no process of this machine wrote was taken for dead, or for alive")
		}
	})
}
