// Package lock lets one process at a time write to a farm's folder, on any file system.
//
// On some cluster file systems flock binds only the node that calls it. Creating a file that must not exist yet is
// decided by the server on all of them, so the lock is such a file. It outlives a holder that is killed, and therefore
// carries a heartbeat. The clocks of two nodes may differ, so others watch the file for change and compare no times.
package lock

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// File is the lock's name in a farm's folder.
const File = "ledger.lock"

const (
	beatInterval = 400 * time.Millisecond
	// shortWatch is enough to see a healthy holder beat.
	shortWatch = 3 * beatInterval
	// longWatch is how long a holder may be silent before it loses the lock.
	longWatch = 10 * time.Second
)

var (
	// ErrHeld says that a living process has the lock.
	ErrHeld = errors.New("another process has the farm's ledger open")
	// ErrLost says that this process has the lock no longer.
	ErrLost = errors.New("the farm's folder was deleted or moved, or another process has taken it over")
)

// Lock is a lock that this process has taken. It is safe for concurrent use.
type Lock struct {
	// Contested says that the last holder fell silent, and may yet wake up in the middle of a write.
	Contested bool

	stop    chan struct{}
	beating sync.WaitGroup

	// mu guards the fields below, and this process's use of the file.
	mu     sync.Mutex
	path   string
	holder holder
}

// Acquire takes the lock of a folder. It fails with [ErrHeld] if the holder is alive. It takes ten seconds if the
// holder died on another machine.
func Acquire(dir string) (*Lock, error) {
	l, err := acquire(filepath.Join(dir, File))
	if err != nil {
		return nil, err
	}
	l.stop = make(chan struct{})
	l.beating.Go(l.keepBeating)
	return l, nil
}

func acquire(path string) (*Lock, error) {
	for {
		l, err := create(path)
		if !errors.Is(err, fs.ErrExist) {
			return l, err
		}
		l, err = takeOver(path)
		if !errors.Is(err, fs.ErrNotExist) { // Otherwise the holder has just let go.
			return l, err
		}
	}
}

func create(path string) (*Lock, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) // Whoever may read the farm has to see it.
	if err != nil {
		return nil, err
	}
	l := &Lock{path: path, holder: thisProcess(rand.Text(), inodeOf(file))}
	_, err = file.Write(l.holder.encode())
	err = errors.Join(err, file.Close())
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return l, nil
}

// takeOver replaces a lock whose holder is dead or silent.
func takeOver(path string) (*Lock, error) {
	seen, err := look(path)
	if err != nil {
		return nil, err
	}
	contested := !seen.isDead()
	if contested {
		patience := longWatch
		if seen.isCopy() {
			patience = shortWatch
		}
		err = seen.watch(patience)
		if err != nil {
			return nil, err
		}
	}
	// Several processes may have come this far. They compete for a second lock, which is named after the stale one.
	sum := sha256.Sum256(seen.content)
	l, err := acquire(fmt.Sprintf("%s.%x", path, sum[:4]))
	if err != nil {
		return nil, err
	}
	err = seen.watch(0)
	if err == nil {
		err = os.Rename(l.path, path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(l.path))
	}
	l.path, l.Contested = path, contested
	return l, nil
}

// CheckFree fails with [ErrHeld] if some process is writing to the folder. It changes nothing.
func CheckFree(dir string) error {
	seen, err := look(filepath.Join(dir, File))
	if err == nil && !seen.isDead() && !seen.isCopy() {
		err = seen.watch(shortWatch)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Verify fails with [ErrLost] if the folder's lock is no longer this one.
func (l *Lock) Verify() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := l.openOwn()
	if err != nil {
		return err
	}
	return file.Close()
}

// openOwn opens the file by its name, since NFS shows the changes of other nodes only then.
func (l *Lock) openOwn() (*os.File, error) {
	file, err := os.OpenFile(l.path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrLost
	}
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(file)
	if err == nil && !bytes.Contains(content, []byte(l.holder.Token)) {
		err = ErrLost
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Proof is one beat of one holder.
type Proof struct {
	Token string
	Beat  uint64
}

// Beat shows that the holder is alive, and returns what the file now says. On a full disk that may be an older beat.
func (l *Lock) Beat() Proof {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.holder
	next.Beat++
	file, err := l.openOwn()
	if err == nil {
		_, err = file.WriteAt(next.encode(), 0)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		l.holder = next
	}
	return Proof{Token: l.holder.Token, Beat: l.holder.Beat}
}

// Shows reports whether a beat went into this very folder. A copy of the folder has only earlier beats.
func Shows(dir string, proof Proof) (bool, error) {
	seen, err := look(filepath.Join(dir, File))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return seen.Token == proof.Token && seen.Beat >= proof.Beat, err
}

func (l *Lock) keepBeating() {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-l.stop:
			return
		case <-ticker.C:
			l.Beat()
		}
	}
}

// Release gives the lock up. It leaves the file alone if that has become another's.
func (l *Lock) Release() error {
	close(l.stop)
	l.beating.Wait()
	err := l.Verify()
	if errors.Is(err, ErrLost) {
		return nil
	}
	return errors.Join(err, os.Remove(l.path))
}
