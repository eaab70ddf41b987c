package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/solverfarm/solverfarm/internal/usage"
)

const (
	// listFile names the files in a folder that this program wrote, and may therefore replace.
	listFile   = ".solverfarm-files.json"
	listFormat = 1
)

type fileList struct {
	Format  int      `json:"format"`
	Command string   `json:"command"`
	Files   []string `json:"files"`
}

// A Folder collects a command's output files, and puts them in place when all are written. It replaces the whole of
// that command's earlier output, so that nothing stale is left, and never touches another file.
type Folder struct {
	dir, staging string
	created      bool
	earlier      fileList

	mu    sync.Mutex
	files []string
}

// OpenFolder prepares dir. It fails at once if one of the expected files is somebody else's. The caller closes the folder.
func OpenFolder(dir, command string, expected ...string) (*Folder, error) {
	if dir == "" {
		return nil, usage.Errorf("the output folder has no name")
	}
	f := &Folder{dir: dir, earlier: fileList{Format: listFormat, Command: command}}
	if data, err := os.ReadFile(filepath.Join(dir, listFile)); err == nil {
		if json.Unmarshal(data, &f.earlier) != nil || f.earlier.Format != listFormat {
			return nil, usage.Errorf("%s cannot be read: choose another folder", filepath.Join(dir, listFile))
		}
	}
	if f.earlier.Command != command {
		return nil, usage.Errorf("%s holds the output of 'solverfarm %s': choose another folder", dir, f.earlier.Command)
	}
	err := f.checkFree(expected)
	if err == nil {
		_, err = os.Stat(dir)
		f.created, err = errors.Is(err, fs.ErrNotExist), os.MkdirAll(dir, 0o777)
	}
	if err == nil {
		f.staging, err = os.MkdirTemp(dir, ".solverfarm-partial-")
	}
	if err == nil {
		err = os.Remove(f.staging) // until there is a file to write, an interrupted command leaves nothing
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	return f, nil
}

func (f *Folder) checkFree(names []string) error {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(f.dir, name)); err == nil && !slices.Contains(f.earlier.Files, name) {
			return usage.Errorf("%s exists and solverfarm did not write it: move it, or choose another folder", filepath.Join(f.dir, name))
		}
	}
	return nil
}

// Write adds a file. It is safe for concurrent use.
func (f *Folder) Write(name string, write func(io.Writer) error) error {
	if err := os.MkdirAll(f.staging, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(f.staging, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	f.mu.Lock()
	f.files = append(f.files, name)
	f.mu.Unlock()
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return nil
}

// JSON returns a function for Write that encodes the value.
func JSON[T any](value T, indent string) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", indent)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
}

// Commit puts the files in place.
func (f *Folder) Commit() error {
	slices.Sort(f.files)
	if err := f.checkFree(f.files); err != nil {
		return err
	}
	// Both old and new files are claimed first, so that an interrupted commit can be repeated.
	if err := f.claim(slices.Concat(f.earlier.Files, f.files)); err != nil {
		return err
	}
	for _, name := range f.earlier.Files {
		if err := os.Remove(filepath.Join(f.dir, filepath.Base(name))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range f.files {
		if err := os.Rename(filepath.Join(f.staging, name), filepath.Join(f.dir, name)); err != nil {
			return err
		}
	}
	return f.claim(f.files)
}

func (f *Folder) claim(files []string) error {
	data, err := json.Marshal(fileList{listFormat, f.earlier.Command, files})
	if err == nil {
		err = os.WriteFile(filepath.Join(f.staging, listFile), data, 0o666)
	}
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(f.staging, listFile), filepath.Join(f.dir, listFile))
}

// Close discards what was not committed, and a new folder that stayed empty.
func (f *Folder) Close() {
	os.RemoveAll(f.staging)
	if f.created {
		os.Remove(f.dir)
	}
}

// FileStems turns users' names into parts of file names that are safe, and distinct even where letter case is ignored.
func FileStems(names []string) []string {
	stems, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		plain := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("+-.", r) {
				return r
			}
			return '_'
		}, name)
		plain = strings.ToValidUTF8(plain[:min(len(plain), 120)], "")
		stems[i] = plain
		for n := 2; taken[strings.ToLower(stems[i])]; n++ {
			stems[i] = fmt.Sprintf("%s_%d", plain, n)
		}
		taken[strings.ToLower(stems[i])] = true
	}
	return stems
}
