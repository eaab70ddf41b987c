package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Descendants lists the processes below pid, parents first.
func Descendants(pid int) []int {
	tree := []int{pid}
	for i := 0; i < len(tree); i++ {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", tree[i])) // It may have just ended.
		for _, task := range tasks {
			for child := range strings.FieldsSeq(readText(fmt.Sprintf("/proc/%d/task/%s/children", tree[i], task.Name()))) {
				tree = append(tree, int(number(child)))
			}
		}
	}
	return tree[1:]
}

// KillTree kills a process and its descendants. It stops them first, so that none can fork away.
func KillTree(pid int) {
	stopped := map[int]bool{}
	for known := -1; known < len(stopped); {
		known = len(stopped)
		for _, member := range append([]int{pid}, Descendants(pid)...) {
			if !stopped[member] {
				_ = syscall.Kill(member, syscall.SIGSTOP)
				stopped[member] = true
			}
		}
	}
	for member := range stopped {
		_ = syscall.Kill(member, syscall.SIGKILL)
	}
}

// KillChildren kills all that is below this process, and waits for it.
func KillChildren() {
	for HasChildren() {
		for _, pid := range Descendants(os.Getpid()) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if pid, _ := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); pid <= 0 {
			time.Sleep(time.Millisecond)
		}
	}
}

// KillMarked kills every process tree whose environment has an entry that starts with mark.
// It finds the orphans of a process that was killed before it could clean up.
func KillMarked(mark string) {
	for range 100 {
		found := false
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			pid := int(number(entry.Name()))
			if pid == 0 || pid == os.Getpid() {
				continue
			}
			environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
			if bytes.Contains(append([]byte{0}, environment...), []byte("\x00"+mark)) {
				KillTree(pid)
				found = true
			}
		}
		if !found {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// readText returns a kernel file's trimmed text, or nothing if it cannot be read. Every run is watched through hundreds
// of such files a second, on its own core, and os.ReadFile would make twice the system calls.
func readText(path string) string {
	file, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(file)
	var text []byte
	var buffer [2048]byte
	for {
		count, err := syscall.Read(file, buffer[:])
		if count > 0 {
			text = append(text, buffer[:count]...)
		} else if !errors.Is(err, syscall.EINTR) {
			return string(bytes.TrimSpace(text))
		}
	}
}

// number returns 0 for what is not a number, such as a limit of "max".
func number(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}
