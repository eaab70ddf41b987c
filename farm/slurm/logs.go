package slurm

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	logPrefix = "solverfarm-"
	logSuffix = ".log"
	// keptLines is how many complaints are kept of one log: the last ones say how it ended.
	keptLines = 5
)

// LogErrors is what went wrong in one SLURM job.
type LogErrors struct {
	Log   string   `json:"log"`
	Lines []string `json:"lines"`
}

// FindErrors finds the errors and warnings of SLURM, the shell and solverfarm in a folder's job logs.
// A worker that never reached the coordinator leaves no other trace.
func FindErrors(dir string) ([]LogErrors, error) {
	complaint := regexp.MustCompile(`(^|: |\] )(error|fatal|fatal error|panic): |^solverfarm: |slurm_script: | (WRN|ERR) `)
	entries, err := os.ReadDir(dir)
	found := []LogErrors{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), logPrefix) || !strings.HasSuffix(entry.Name(), logSuffix) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		lines, err := lastMatches(path, complaint)
		if err != nil {
			return nil, err
		} else if len(lines) > 0 {
			found = append(found, LogErrors{path, lines})
		}
	}
	return found, err
}

func lastMatches(path string, pattern *regexp.Regexp) (lines []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for reader := bufio.NewReader(file); err == nil; {
		var line string
		line, err = reader.ReadString('\n')
		if pattern.MatchString(line) {
			lines = append(lines[max(0, len(lines)+1-keptLines):], strings.TrimSpace(line))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lines, err
}
