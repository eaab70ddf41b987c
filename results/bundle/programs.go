package bundle

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// HiddenValue stands for the value of an inherited variable.
const HiddenValue = "(inherited, hidden)"

// Invocation says what was run. It is empty for what is built in.
type Invocation struct {
	// Command has the settings filled in, and paths relative to the sweep file's folder.
	Command     []string          `json:"command,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	// Files has the SHA-256 of each file that it uses.
	Files map[string]string `json:"files,omitempty"`
	// Untraced says why Files may be incomplete.
	Untraced string `json:"untraced,omitempty"`
}

// Helper is a program that is no solver: a generator, an extractor, a validator, or a plugin that serves as these.
type Helper struct {
	Name string `json:"name"`
	Invocation
}

// HarmlessChange is a change to a solver across which its results were kept, on the user's word.
type HarmlessChange struct {
	Solver   string   `json:"solver"`
	Revision int      `json:"revision"`
	Changes  []string `json:"changes"`
}

// ProgramsFolder holds what it takes to run the sweep again, if that was asked for.
const ProgramsFolder = "programs"

// programsList names all that was put in ProgramsFolder, so that nothing else there is ever removed.
const programsList = ProgramsFolder + "/.contents"

func isProgram(name string) bool { return strings.HasPrefix(name, ProgramsFolder+"/") }

// AddPrograms completes the bundle that has just been written at path. fill makes the content of [ProgramsFolder] in an empty folder.
func AddPrograms(path string, fill func(folder string) error) error {
	parent := path
	if userfile.IsZip(path) {
		parent = filepath.Dir(path)
	}
	staging, err := os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	err = os.Mkdir(filepath.Join(staging, ProgramsFolder), 0o777)
	if err != nil {
		return err
	}
	err = fill(filepath.Join(staging, ProgramsFolder))
	if err != nil {
		return err
	}
	names, sums, err := listPrograms(staging)
	if err != nil {
		return err
	}
	if userfile.IsZip(path) {
		return addProgramsToZip(path, staging, sums)
	}
	return addProgramsToFolder(path, staging, names, sums)
}

// listPrograms returns the names below staging, parents first, and the lines of the files for SHA256SUMS.
func listPrograms(staging string) (names []string, sums []byte, err error) {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	err = fs.WalkDir(os.DirFS(staging), ProgramsFolder, func(name string, entry fs.DirEntry, err error) error {
		names = append(names, name)
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		hash := sha256.New()
		_, err = files.CopyTo(hash, filepath.Join(staging, name))
		if escape.Replace(name) != name { // sha256sum marks such a line.
			sums = append(sums, '\\')
		}
		sums = fmt.Appendf(sums, "%x  %s\n", hash.Sum(nil), escape.Replace(name))
		return err
	})
	return names, sums, err
}

func addProgramsToFolder(dir, staging string, names []string, sums []byte) error {
	_, err := os.Lstat(filepath.Join(dir, ProgramsFolder))
	if err == nil {
		return usage.Errorf("%s holds files that are not the bundle's: move it away, or choose another --out", filepath.Join(dir, ProgramsFolder))
	}
	err = os.WriteFile(filepath.Join(staging, programsList), []byte(strings.Join(names, "\x00")), 0o666)
	if err != nil {
		return err
	}
	err = os.Rename(filepath.Join(staging, ProgramsFolder), filepath.Join(dir, ProgramsFolder))
	if err != nil {
		return err
	}
	checksums, err := os.OpenFile(filepath.Join(dir, ChecksumsFile), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = checksums.Write(sums)
	return errors.Join(err, checksums.Close())
}

// removePrograms takes away an earlier bundle's programs, which may not be those of the results that replace it.
func removePrograms(dir string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	list, err := root.ReadFile(programsList)
	if err != nil {
		return
	}
	for _, name := range slices.Backward(append(strings.Split(string(list), "\x00"), programsList)) {
		if isProgram(filepath.Clean(name) + "/") {
			_ = root.Remove(name) // A folder stays if somebody has put more in it.
		}
	}
}

func addProgramsToZip(path, staging string, sums []byte) error {
	old, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer old.Close()
	file, err := os.Create(filepath.Join(staging, "zip"))
	if err != nil {
		return err
	}
	err = extendZip(zip.NewWriter(file), &old.Reader, staging, sums)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func extendZip(archive *zip.Writer, old *zip.Reader, staging string, sums []byte) error {
	oldSums, err := fs.ReadFile(old, ChecksumsFile)
	if err != nil {
		return err
	}
	for _, entry := range old.File {
		if entry.Name == ChecksumsFile {
			err = writeEntry(archive, &zip.FileHeader{Name: entry.Name, Modified: entry.Modified}, bytes.NewReader(append(oldSums, sums...)))
		} else {
			err = archive.Copy(entry)
		}
		if err != nil {
			return err
		}
	}
	err = fs.WalkDir(os.DirFS(staging), ProgramsFolder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return zipProgram(archive, filepath.Join(staging, name), name, entry)
	})
	if err != nil {
		return err
	}
	return archive.Close()
}

// zipProgram keeps modes and symbolic links as unzip restores them.
func zipProgram(archive *zip.Writer, path, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	if entry.IsDir() {
		header.Name += "/"
		return writeEntry(archive, header, strings.NewReader(""))
	}
	target, err := os.Readlink(path)
	if err == nil {
		return writeEntry(archive, header, strings.NewReader(target))
	}
	content, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = files.CopyTo(content, path)
	return err
}

func writeEntry(archive *zip.Writer, header *zip.FileHeader, content io.Reader) error {
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(entry, content)
	return err
}
