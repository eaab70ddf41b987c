package command

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/solverfarm/solverfarm/plugins/host"
)

// longAgo dates every copy, so that a change shows however coarse the file system's clock is.
var longAgo = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// copies is a folder of files that programs get in place of the originals, which other slots and
// plugins share. Permissions would not do: they stop neither root nor the files' owner.
type copies struct {
	dir       string
	originals map[string]string      // By the copy's path.
	made      map[string]fs.FileInfo // The copies and their folders; nil until they are needed.
}

func newCopies(dir string) *copies { return &copies{dir: dir, originals: map[string]string{}} }

// add returns the path that the copy will have.
func (c *copies) add(original, name string) string {
	path := filepath.Join(c.dir, name)
	c.originals[path] = original
	return path
}

// restore makes the copies afresh if one has changed, or anything was put beside one.
func (c *copies) restore() error {
	if c.intact() {
		return nil
	}
	c.remove()
	made := map[string]fs.FileInfo{}
	for path, original := range c.originals {
		if err := copyFile(original, path); err != nil {
			host.RemoveAll(c.dir)
			return err
		}
		made[path], made[filepath.Dir(path)] = nil, nil
	}
	c.made = made
	for path := range made {
		err := os.Chtimes(path, time.Time{}, longAgo)
		if err == nil {
			made[path], err = os.Lstat(path)
		}
		if err != nil {
			c.remove()
			return err
		}
	}
	return nil
}

func (c *copies) intact() bool {
	for path, was := range c.made {
		is, err := os.Lstat(path)
		if err != nil || !os.SameFile(is, was) || is.Size() != was.Size() || is.Mode() != was.Mode() || !is.ModTime().Equal(was.ModTime()) {
			return false
		}
	}
	return c.made != nil
}

func (c *copies) remove() {
	if c.made != nil {
		host.RemoveAll(c.dir)
		c.made = nil
	}
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return writeFile(to, info.Mode().Perm()|0o600, source)
}

func writeFile(path string, mode fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
