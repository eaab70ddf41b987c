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

// largestCopy bounds the program files that every slot of a node keeps for itself.
const largestCopy = 64 << 20

// longAgo dates every copy, so that a change shows however coarse the file system's clock is.
var longAgo = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// copies is a folder of files that programs get in place of the originals, which other slots and
// plugins share. Permissions would not do: they stop neither root nor the files' owner.
type copies struct {
	dir       string
	originals map[string]string      // By the copy's path.
	shared    map[string]bool        // Those that are only links to the original.
	made      map[string]fs.FileInfo // The copies and their folders; nil until they are needed.
}

func newCopies(dir string) *copies {
	return &copies{dir: dir, originals: map[string]string{}, shared: map[string]bool{}}
}

// add returns the path that the copy will have.
func (c *copies) add(original, name string) string {
	path := filepath.Join(c.dir, name)
	c.originals[path] = original
	return path
}

// addTree adds all files below root but one. They keep their places relative to each other,
// so that a program finds its libraries and modules.
func (c *copies) addTree(root, except string) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Join(root, name) == except {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			c.shared[c.add(filepath.Join(root, name), name)] = info.Size() > largestCopy
		}
		return err
	})
}

// pathOf returns the copy of a file, or the argument itself if there is none.
func (c *copies) pathOf(argument string) string {
	for path, original := range c.originals {
		if original == argument {
			return path
		}
	}
	return argument
}

func (c *copies) holds(path string) bool { return c.originals[path] != "" }

// restore makes the copies afresh if one has changed, or anything was put beside one.
func (c *copies) restore() error {
	if c.intact() {
		return nil
	}
	c.remove()
	made := map[string]fs.FileInfo{}
	for path, original := range c.originals {
		if err := c.make(path, original); err != nil {
			host.RemoveAll(c.dir)
			return err
		}
		made[path], made[filepath.Dir(path)] = nil, nil
	}
	c.made = made
	for path := range made {
		var err error
		if !c.shared[path] {
			err = os.Chtimes(path, time.Time{}, longAgo)
		}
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

func (c *copies) make(path, original string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if c.shared[path] {
		return os.Symlink(original, path)
	}
	source, err := os.Open(original)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return writeFile(path, info.Mode().Perm()|0o600, source)
}

func writeFile(path string, mode fs.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
