package trace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/internal/files"
)

// LargestCopy is the size above which a file is used in place.
const LargestCopy = 1 << 30

// Mirror is a copy of the file system that is filled as programs reach into it. A program that
// is started from it shows which files it finds relative to itself, and so can be given copies of,
// and which it reaches in place. Several processes may fill one mirror at once.
type Mirror struct {
	// Root is the mirror's "/", with no symbolic link on the way. Its parent takes files that are being copied.
	Root string
	// Home is the folder whose files a program finds by relative paths, as if it had been started there.
	Home string
}

// Within reports whether a path is a folder or lies below it.
func Within(folder, path string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

var systemFolders = []string{
	"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/usr/local/bin", "/usr/local/lib", "/opt", "/nix",
}

// installationMarks are found at the top of a virtual environment, a conda environment, a Python and a Java.
var installationMarks = []string{"pyvenv.cfg", "conda-meta", "lib/pkgconfig/python3.pc", "lib/jvm.cfg"}

// isInstallation reports whether a folder holds far more than any one run reads, and may know its own path.
func (m Mirror) isInstallation(folder string) bool {
	return !Within(folder, m.Home) && slices.ContainsFunc(installationMarks, func(mark string) bool {
		_, err := os.Stat(filepath.Join(folder, mark))
		return err == nil
	})
}

func (m Mirror) isSystemFile(path string) bool {
	return (m.Home == "/" || !Within(m.Home, path)) &&
		slices.ContainsFunc(systemFolders, func(folder string) bool { return Within(folder, path) })
}

// IsInstalled reports whether a file may rely on its surroundings, so that a copy would not work.
func (m Mirror) IsInstalled(path string) bool {
	for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
		if m.isInstallation(folder) {
			return true
		}
	}
	return m.isSystemFile(path)
}

// Add copies a file or folder into the mirror, and returns what it took: folders, links and the file itself.
// A system file is copied only if it is declared.
func (m Mirror) Add(path string, declared bool) ([]File, error) {
	var found []File
	w := newWalker(m, func(e event) { found = append(found, *e.File) })
	w.declared = declared
	err := w.walk(m.Root+path, reading)
	return found, err
}

// isStub reports whether an entry only stands for a file in its folder's listing.
func isStub(info fs.FileInfo) bool { return info.Mode() == 0 && info.Size() == 0 }

// fill gives the mirror one entry, whose parent it has.
func (m Mirror) fill(path string, declared bool) error {
	present, err := os.Lstat(m.Root + path)
	if err == nil && !isStub(present) {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil || isCache(path) {
		return nil //nolint:nilerr // What cannot be seen is absent from the mirror too.
	}
	entry := filepath.Join(filepath.Dir(m.Root), rand.Text())
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		err = m.copyLink(path, entry)
	case info.IsDir() && !m.isInstallation(path) && !isMachines(path):
		return ignoreExisting(os.Mkdir(m.Root+path, 0o700))
	case info.Mode().IsRegular() && info.Size() <= LargestCopy && (declared || !m.isSystemFile(path)):
		err = files.Copy(path, entry, 0o700)
	default:
		err = os.Symlink(path, entry)
	}
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	err = os.Rename(entry, m.Root+path)
	if err != nil {
		return err
	}
	// Python lists a folder again whenever its date changes, which would be for every module.
	return os.Chtimes(filepath.Dir(m.Root+path), time.Time{}, time.Unix(0, 0))
}

// copyLink makes a link relative, so that it stays within the mirror.
func (m Mirror) copyLink(path, entry string) error {
	target, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if filepath.IsAbs(target) {
		up, _ := filepath.Rel(filepath.Dir(path), "/") // Both are absolute.
		target = up + target
	}
	return os.Symlink(target, entry)
}

// list gives a folder of the mirror all its names, without copying any file.
func (m Mirror) list(folder string) error {
	entries, _ := os.ReadDir(folder) // The program may have made the folder itself.
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		var err error
		if entry.Type().IsRegular() {
			err = makeStub(m.Root + path)
		} else {
			err = m.fill(path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func makeStub(path string) error {
	stub, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0)
	if err != nil {
		return ignoreExisting(err)
	}
	return stub.Close()
}

func ignoreExisting(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
