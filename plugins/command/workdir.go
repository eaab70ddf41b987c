package command

import (
	"io/fs"
	"os"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
)

// Making and removing a folder costs a tenth of a short run, so one that no run has touched is used again.

func makeWorkDir(dir string) error {
	if untouched(dir) {
		return nil
	}
	err := os.Mkdir(dir, 0o700)
	if err != nil {
		return err
	}
	return os.Chtimes(dir, time.Time{}, longAgo)
}

func clearWorkDir(dir string) {
	if !untouched(dir) {
		host.RemoveAll(dir)
	}
}

func untouched(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.Mode()&^fs.ModeSetgid == fs.ModeDir|0o700 && info.ModTime().Equal(longAgo)
}
