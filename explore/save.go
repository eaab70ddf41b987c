package explore

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// Save writes the sweep's file. It replaces only one that the same command wrote, and that nobody has edited.
func (n *Next) Save() error {
	err := n.checkReplaceable()
	if err != nil {
		return err
	}
	body := n.Spec.Marshal()
	return usage.Mark(os.WriteFile(n.Spec.Path, append([]byte(n.seal(body)), body...), 0o666))
}

// seal is a file's first line. It tells a file that the command wrote from one that somebody has written or edited.
func (n *Next) seal(body []byte) string {
	return fmt.Sprintf("# Written by solverfarm %s, which replaces it only while it is unedited (%.8x).\n", n.command, sha256.Sum256(body))
}

func (n *Next) checkReplaceable() error {
	info, err := os.Lstat(n.Spec.Path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(n.Spec.Dir())
		return usage.Mark(err)
	}
	if err == nil && info.Mode().IsRegular() && info.Size() < 2*sweep.MaxFileSize {
		text, _ := os.ReadFile(n.Spec.Path)
		first, body, _ := bytes.Cut(text, []byte("\n"))
		if string(first)+"\n" == n.seal(body) {
			return nil
		}
	}
	return usage.Errorf("%s exists, and is not as %s wrote it: move it, or choose another name", n.Spec.Path, n.command)
}

// NextOf returns a sweep that a command has made by itself. It fails if Save could not write it.
func NextOf(command string, spec *sweep.Spec) (*Next, error) {
	spec.Name = sweepName(spec.Path)
	next := &Next{Spec: spec, command: command}
	return next, next.checkReplaceable()
}
