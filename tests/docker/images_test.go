//go:build slow && linux

package docker

import (
	"archive/tar"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// baseFiles lists a shell and a few tools of this machine, with their libraries.
func baseFiles(t *testing.T) []string {
	var files []string
	for _, name := range []string{"sh", "cat", "chown", "install", "sleep"} {
		program := testenv.Tool(t, name)
		files = append(files, program)
		files = append(files, regexp.MustCompile(`/\S+`).FindAllString(output(t, exec.Command("ldd", program)), -1)...)
	}
	return append(files, "/bin/sh")
}

// goFiles lists this machine's Go, and the downloads of the modules that the build needs.
func goFiles(t *testing.T) (files, settings []string) {
	goRoot := output(t, exec.Command("go", "env", "GOROOT"))
	downloads := filepath.Join(output(t, exec.Command("go", "env", "GOMODCACHE")), "cache", "download")
	for modules := json.NewDecoder(strings.NewReader(output(t, exec.Command("go", "mod", "download", "-json")))); modules.More(); {
		var module struct{ Zip string }
		testenv.Must(t, modules.Decode(&module))
		files = append(files, module.Zip)
	}
	collect := func(dir string, wanted func(path string) bool) {
		testenv.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && wanted(path) {
				files = append(files, path)
			}
			return err
		}))
	}
	collect(downloads, func(path string) bool { return strings.HasSuffix(path, ".mod") || strings.HasSuffix(path, ".info") })
	unneeded := regexp.MustCompile(`^/(test|api|doc|src/cmd)/|/testdata/|_test\.go$`)
	collect(goRoot, func(path string) bool { return !unneeded.MatchString(strings.TrimPrefix(path, goRoot)) })
	return files, []string{"PATH=" + goRoot + "/bin:/usr/bin:/bin", "GOPROXY=file://" + downloads, "GOPATH=/go", "GOCACHE=/tmp/go", "GOTOOLCHAIN=local"}
}

// importImage makes an image of files, each at the path that it has here, so that no registry is needed.
func importImage(t *testing.T, name string, files, settings []string) {
	arguments := []string{"import"}
	for _, setting := range settings {
		arguments = append(arguments, "--change", "ENV "+setting)
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(writeArchive(writer, files)) }()
	load := exec.Command("docker", append(arguments, "-", name)...)
	load.Stdin = reader
	output(t, load)
	t.Cleanup(func() { output(t, exec.Command("docker", "image", "rm", name)) })
}

func writeArchive(w io.Writer, files []string) error {
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}); err != nil {
		return err
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(files))) {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))}); err != nil {
			return err
		}
		if _, err := archive.Write(content); err != nil {
			return err
		}
	}
	return archive.Close()
}
