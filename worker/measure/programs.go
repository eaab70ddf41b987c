package measure

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/jobs"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// providePrograms copies the sweep's programs to its folder, checks the files that they use in place,
// and works out how to start them.
func (s *Sweep) providePrograms(ctx context.Context, self ownExecutable, download Download) error {
	root := filepath.Join(s.dir, "root")
	err := os.Mkdir(root, 0o700)
	if err != nil {
		return err
	}
	copied := jobs.NewCopy(s.Sweep, root, self.path)
	if self.watched {
		s.installed[self.path] = self.stamp
	}
	for _, file := range s.Files {
		if file.Installed {
			err = s.watchInstalled(file)
		} else {
			err = makeCopy(ctx, file, copied.Path(file.Path), download)
		}
		if err != nil {
			return err
		}
	}
	for _, column := range s.Columns {
		settings := map[string]string{}
		for name, value := range column.Settings {
			settings[name] = copied.Argument(value)
		}
		s.settings = append(s.settings, settings)
	}
	for _, provider := range s.Providers {
		launch, err := copied.Launch(copied.WatchedProvider(provider), s.dir)
		if err != nil {
			return err
		}
		s.launches = append(s.launches, launch)
	}
	return nil
}

func makeCopy(ctx context.Context, file *farmpb.File, path string, download Download) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	switch {
	case err != nil:
	case file.Folder:
		err = os.MkdirAll(path, 0o700)
	case file.Link != "":
		err = os.Symlink(file.Link, path)
	default:
		err = copyBlob(ctx, file, path, download)
	}
	if err != nil {
		return fmt.Errorf("copying %s: %w", file.Path, err)
	}
	return nil
}

func copyBlob(ctx context.Context, file *farmpb.File, path string, download Download) error {
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	err = download(ctx, file.Hash, copied)
	err = errors.Join(err, copied.Close())
	if err != nil {
		return err
	}
	return checkContent(file, path)
}

func checkContent(file *farmpb.File, path string) error {
	hash, err := trace.HashFile(path)
	if err == nil && hex.EncodeToString(hash) != file.Hash {
		return fmt.Errorf("its %s differs from the one that the sweep was submitted with", file.Path)
	}
	return err
}

// watchInstalled notes the state of a file before it reads it, so that no change falls between the two.
func (s *Sweep) watchInstalled(file *farmpb.File) error {
	s.installed[file.Path] = stampOf(file.Path)
	if file.Runtime {
		return nil
	}
	err := checkContent(file, file.Path)
	if err != nil {
		return errors.New(s.Secrets().InText(err.Error()))
	}
	return nil
}

// checkInstalled notices a rebuild or a system update in mid-sweep. Runs since the last check must then be discarded.
func (s *Sweep) checkInstalled() error {
	for path, before := range s.installed {
		if stampOf(path) != before {
			return fmt.Errorf("its %s has changed since the sweep was submitted: submit or run it again", s.Secrets().InText(path))
		}
	}
	return nil
}

// stamp changes with any write to a file, even one that restores its date.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

// stampOf returns the zero stamp for a file that cannot be read. It opens the file, since
// NFS would otherwise answer from its cache for up to a minute after another node has replaced it.
func stampOf(path string) stamp {
	descriptor, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return stamp{}
	}
	defer unix.Close(descriptor)
	var status unix.Stat_t
	err = unix.Fstat(descriptor, &status)
	if err != nil {
		return stamp{}
	}
	return stamp{status.Ino, status.Size, status.Mtim, status.Ctim}
}
