package main

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func TestRunningOutOfFilesNamesTheLimit(t *testing.T) {
	for cause, named := range map[syscall.Errno]bool{syscall.EMFILE: true, syscall.ENOENT: false} {
		text := withRemedy(&fs.PathError{Op: "open", Path: "runs.csv", Err: cause}).Error()
		if strings.Contains(text, "raise ulimit -n") != named || !strings.Contains(text, "runs.csv") {
			t.Errorf("%v is reported as %q", cause, text)
		}
	}
}
