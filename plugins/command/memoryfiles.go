package command

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/solverfarm/solverfarm/internal/proc"
)

// memoryFiles follows the files that a program keeps on a tmpfs, which are memory like any other.
type memoryFiles struct {
	// workDir is empty unless the working folder is on one.
	workDir string
	// written has the paths of those elsewhere, such as in /dev/shm, that it was seen writing.
	written map[string]bool
	// inMemory says which devices are a tmpfs.
	inMemory map[uint64]bool
}

type fileID struct{ device, inode uint64 }

func idOf(info fs.FileInfo) fileID {
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // It is narrower on some systems.
}

// size returns the bytes in the working folder, and in the files that the processes write or have written.
func (m *memoryFiles) size(pids []int) int64 {
	if m.written == nil {
		m.written, m.inMemory = map[string]bool{}, map[uint64]bool{}
	}
	sizes := map[fileID]int64{}
	for _, pid := range pids {
		folder := fmt.Sprintf("/proc/%d/fd/", pid)
		descriptors, _ := os.ReadDir(folder) // It may have just ended.
		for _, descriptor := range descriptors {
			m.addOpen(folder+descriptor.Name(), sizes)
		}
	}
	for path := range m.written {
		info, err := os.Stat(path)
		if err != nil {
			delete(m.written, path)
			continue
		}
		sizes[idOf(info)] = proc.SpaceOf(info)
	}
	var total int64
	for _, size := range sizes {
		total += size
	}
	if m.workDir != "" {
		total += proc.SpaceUsed(m.workDir)
	}
	return total
}

// addOpen counts the file behind a descriptor if it is on a tmpfs and open for writing.
func (m *memoryFiles) addOpen(link string, sizes map[fileID]int64) {
	access, err := os.Lstat(link)
	if err != nil || access.Mode()&0o200 == 0 {
		return
	}
	info, err := os.Stat(link)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	id := idOf(info)
	if _, known := m.inMemory[id.device]; !known {
		m.inMemory[id.device] = proc.InMemory(link)
	}
	path, err := os.Readlink(link)
	switch {
	case err != nil || !m.inMemory[id.device]:
	case strings.HasSuffix(path, " (deleted)"):
		sizes[id] = proc.SpaceOf(info)
	case m.workDir == "" || !strings.HasPrefix(path, m.workDir+"/"):
		m.written[path] = true
	}
}
