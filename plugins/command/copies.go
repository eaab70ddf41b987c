package command

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
	dir string
	// tree is the folder that dir is a copy of, if it is that of a whole one.
	tree      string
	originals map[string]string // By the copy's path.
	links     map[string]string // Symbolic links, with their targets.
	folders   []string
	caches    map[string]bool        // Python's, beside the copies of modules.
	made      map[string]fs.FileInfo // The copies and their folders; nil until they are needed.
}

func newCopies(dir string) *copies {
	return &copies{dir: dir, originals: map[string]string{}, links: map[string]string{}, caches: map[string]bool{}}
}

// add returns the path that the copy will have.
func (c *copies) add(original, name string) string {
	path := filepath.Join(c.dir, name)
	c.originals[path] = original
	return path
}

// addTree adds all that is below root, but for one file. Files keep their places relative to each other,
// so that a program finds its libraries and modules.
func (c *copies) addTree(root, except string) error {
	c.tree, c.folders = root, []string{c.dir}
	return filepath.WalkDir(root, func(original string, entry fs.DirEntry, err error) error {
		if err != nil || original == except || original == root {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		path := c.redirect(original)
		switch {
		case info.IsDir():
			c.folders = append(c.folders, path)
		case info.Mode()&fs.ModeSymlink != 0:
			c.links[path], err = os.Readlink(original)
		case info.Size() > largestCopy:
			c.links[path] = original
		default:
			c.originals[path] = original
		}
		return err
	})
}

// redirect points the paths in a text, which lead into the tree, at the copies.
func (c *copies) redirect(text string) string {
	if c.tree == "" {
		return text
	}
	return strings.ReplaceAll(text, c.tree+"/", c.dir+"/")
}

func (c *copies) holds(path string) bool { return c.originals[path] != "" || c.links[path] != "" }

// restore makes the copies afresh if one has changed, or anything was put beside one.
func (c *copies) restore() error {
	if c.intact() {
		return nil
	}
	c.remove()
	c.made = map[string]fs.FileInfo{}
	err := c.makeAll()
	if err == nil {
		err = c.noteAll()
	}
	if err != nil {
		c.remove()
	}
	return err
}

func (c *copies) makeAll() error {
	for _, folder := range c.folders {
		c.made[folder] = nil
		err := os.MkdirAll(folder, 0o700)
		if err != nil {
			return err
		}
	}
	for path, original := range c.originals {
		c.made[path], c.made[filepath.Dir(path)] = nil, nil
		err := c.make(path, original)
		if err != nil {
			return err
		}
	}
	for path, target := range c.links {
		c.made[path] = nil
		err := os.Symlink(target, path)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *copies) noteAll() error {
	for path := range c.made {
		var err error
		if c.links[path] == "" {
			err = os.Chtimes(path, time.Time{}, longAgo)
		}
		if err == nil {
			c.made[path], err = os.Lstat(path)
		}
		if err != nil {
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
	folder := filepath.Dir(path)
	if c.tree != "" && cacheOf(path) != "" {
		// Python's cache gets a folder that is not watched. Else every run would be timed compiling its modules.
		folder = cacheOf(path)
		c.caches[folder] = true
	}
	err := os.MkdirAll(folder, 0o700)
	if err != nil {
		return err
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
