package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"strings"
	"sync"
)

const (
	// AbsentState is the state of a path that leads nowhere.
	AbsentState = "absent"
	folderState = "folder"
)

// hashBuffers spares each of a sweep's many small files the allocation of a buffer.
var hashBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// HashFile returns a file's SHA-256.
func HashFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := sha256.New()
	buffer := hashBuffers.Get().(*[64 << 10]byte)
	defer hashBuffers.Put(buffer)
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{file}, buffer[:]) // The file's own WriteTo would ignore the buffer.
	return hash.Sum(nil), err
}

// StateOf returns a text that changes whenever a program that uses a path in that way would see something else.
func StateOf(path string, kind Kind) string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return AbsentState
	case kind == Listed:
		return listing(path)
	case kind == Read && info.Mode().IsRegular():
		hash, err := HashFile(path)
		if err != nil {
			return "unreadable"
		}
		return hex.EncodeToString(hash)
	}
	target, _ := os.Readlink(path) // Most paths are no links.
	switch {
	case target != "":
		return "link " + shortHash(target)
	case info.IsDir():
		return folderState
	}
	return "file"
}

// listing hashes the names in a folder, but for those that solverfarm, editors and Python leave there.
func listing(folder string) string {
	entries, _ := os.ReadDir(folder) // One that cannot be read is empty to the program too.
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, ".bundle") && name != "__pycache__" {
			names = append(names, name)
		}
	}
	return shortHash(strings.Join(names, "/"))
}

func shortHash(text string) string {
	hash := sha256.Sum256([]byte(text))
	return hex.EncodeToString(hash[:8])
}
