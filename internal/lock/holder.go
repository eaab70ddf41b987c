package lock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// holder is the content of a lock file.
type holder struct {
	Token string `json:"token"`
	Host  string `json:"host"`
	Pid   int    `json:"pid"`
	// Machine names the running kernel and the namespace in which Pid counts. It is empty where those are unknown.
	Machine string `json:"machine"`
	// Inode is the lock file's own. A copy of the file has another.
	Inode uint64 `json:"inode"`
	Beat  uint64 `json:"beat"`
}

func thisProcess(token string, inode uint64) holder {
	host, _ := os.Hostname()
	return holder{Token: token, Host: host, Pid: os.Getpid(), Machine: thisMachine(), Inode: inode}
}

func thisMachine() string {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, namespaceErr := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || namespaceErr != nil {
		return ""
	}
	return fmt.Sprintf("%s %s uid:%d", strings.TrimSpace(string(boot)), namespace, os.Getuid())
}

func inodeOf(file *os.File) uint64 {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

func (h holder) encode() []byte {
	content, _ := json.Marshal(h) // Strings and numbers always encode.
	return append(content, '\n')
}

// sighting is a lock file as it was at one moment.
type sighting struct {
	holder
	path      string
	content   []byte
	fileInode uint64
}

func look(path string) (sighting, error) {
	file, err := os.Open(path)
	if err != nil {
		return sighting{}, err
	}
	defer file.Close()
	s := sighting{path: path, fileInode: inodeOf(file)}
	s.content, err = io.ReadAll(io.LimitReader(file, 4096))
	_ = json.Unmarshal(s.content, &s.holder) // A file that is half written has an unknown holder, who may be alive.
	return s, err
}

// isDead reports whether the holder is known to have ended. A process that waits for its parent has no executable.
func (s sighting) isDead() bool {
	if s.Machine == "" || s.Machine != thisMachine() {
		return false
	}
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", s.Pid))
	return errors.Is(err, fs.ErrNotExist)
}

// isCopy is no proof, since a few file systems number a file differently on each node.
func (s sighting) isCopy() bool { return s.Inode != 0 && s.Inode != s.fileInode }

// watch fails with ErrHeld as soon as the file changes, and returns nil if it stays the same for that long.
func (s sighting) watch(patience time.Duration) error {
	const pause = 50 * time.Millisecond
	for waited := time.Duration(0); ; waited += pause {
		now, err := look(s.path)
		if err != nil {
			return err
		}
		if !bytes.Equal(now.content, s.content) {
			return fmt.Errorf("%w (process %d on %s)", ErrHeld, now.Pid, now.Host)
		}
		if waited >= patience {
			return nil
		}
		time.Sleep(pause)
	}
}
