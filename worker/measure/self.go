package measure

import (
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/solverfarm/solverfarm/internal/files"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
)

// sharedFileSystems holds the types that statfs gives for file systems on which another node can replace a file under
// its running copies, which then die of SIGBUS.
var sharedFileSystems = []uint32{
	0x6969,     // NFS
	0x0bd00bd0, // Lustre
	0x47504653, // GPFS
	0x19830326, // BeeGFS
	0x00c36400, // Ceph
	0xaad7aaea, // PanFS
	0x18031977, // WekaFS
	0x5346414f, // OpenAFS
	0x6b414653, // kAFS
	0xff534d42, // CIFS
	0xfe534d42, // SMB2
	0x01021997, // 9P
	0x65735546, // FUSE
}

// ownExecutable is the file that a worker's plugins are started from.
type ownExecutable struct {
	path string
	// watched says that the file may be replaced under them, so that it must be checked as a solver's files are.
	watched bool
	stamp   stamp
}

func findOwnExecutable(scratch string) (ownExecutable, error) {
	var system unix.Statfs_t
	err := unix.Statfs(host.Self(), &system)
	if err != nil || !slices.Contains(sharedFileSystems, uint32(system.Type)) {
		return ownExecutable{path: host.Self()}, err
	}
	return shelter(host.Self(), scratch)
}

// shelter copies an executable to the scratch space, unless the copy would not start.
func shelter(executable, scratch string) (ownExecutable, error) {
	path := filepath.Join(scratch, "solverfarm")
	if !needsItsFolder(executable) {
		err := files.Copy(executable, path, 0o500)
		if err != nil {
			return ownExecutable{}, fmt.Errorf("copying this program to the temporary folder: %w", err)
		}
	}
	notRunnable := unix.Access(path, unix.X_OK) // The temporary folder may be mounted noexec.
	if notRunnable != nil {
		return ownExecutable{path: executable, watched: true, stamp: stampOf(executable)}, nil //nolint:nilerr // The original serves instead.
	}
	return ownExecutable{path: path}, nil
}

// needsItsFolder is true for a user's program that runs a farm, and finds libraries relative to itself.
func needsItsFolder(executable string) bool {
	binary, err := elf.Open(executable)
	if err != nil {
		return false
	}
	defer binary.Close()
	return slices.ContainsFunc(trace.SearchPath(binary), func(folder string) bool { return strings.Contains(folder, "ORIGIN") })
}
