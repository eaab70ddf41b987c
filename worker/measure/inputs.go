package measure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

func changedFile(path string) string {
	return path + " has changed since the sweep was submitted: submit or run it again"
}

// checkInputs makes sure that the job's files are those that were submitted. A file system that hangs is given up on.
func (j *job) checkInputs(ctx context.Context) error {
	var inputs map[string]os.FileInfo
	checked := make(chan error, 1)
	go func() {
		var err error
		inputs, err = checkHashes(j.Instance.File)
		checked <- err
	}()
	select {
	case err := <-checked:
		j.inputs = inputs
		return err
	case <-time.After(minStepLimit):
		return fmt.Errorf("reading %s took over %v", j.Instance.File.Path, minStepLimit)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func checkHashes(file *farmpb.InputFile) (map[string]os.FileInfo, error) {
	submitted := map[string][]byte{file.Path: file.Hash}
	for _, companion := range file.Companions {
		submitted[companion.Path] = companion.Hash
	}
	inputs := map[string]os.FileInfo{}
	for path, wanted := range submitted {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		hash, err := trace.HashFile(path)
		if err != nil {
			return nil, err
		}
		if !bytes.Equal(hash, wanted) {
			return nil, errors.New(changedFile(path))
		}
		inputs[path] = info
	}
	return inputs, nil
}

// changedInput returns the path of a file that has changed since checkInputs, or nothing.
func (j *job) changedInput() string {
	for path, before := range j.inputs {
		if !unchanged(path, before) {
			return path
		}
	}
	return ""
}
