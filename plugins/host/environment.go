package host

import (
	"os"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/hide"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
	"github.com/solverfarm/solverfarm/results/runlog"
)

// DefaultPath is the PATH of a program that is given none.
const DefaultPath = "/usr/local/bin:/usr/bin:/bin"

// FixedEnvironment returns the variables that every program has, apart from those that name its own folder.
func FixedEnvironment() []string { return []string{"LANG=C.UTF-8", "PATH=" + DefaultPath} }

// OwnEnvironment returns what this executable needs to start again. It may be a user's, with libraries of its own.
func OwnEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.HasPrefix(entry, "LD_LIBRARY_PATH=") })
}

// Environment returns all the variables of a program that works in dir, below the folder of a plugin.
// Its own come in the form NAME=value, and replace fixed ones. Nothing comes from this process.
func Environment(dir, pluginDir string, own []string) []string {
	entries := slices.Concat(FixedEnvironment(), []string{"HOME=" + dir, "TMPDIR=" + dir}, own, []string{"PWD=" + dir, ScratchVariable + "=" + pluginDir})
	var environment []string
	for i, entry := range entries {
		name := entry[:strings.Index(entry, "=")+1]
		if !slices.ContainsFunc(entries[i+1:], func(later string) bool { return strings.HasPrefix(later, name) }) {
			environment = append(environment, entry)
		}
	}
	return environment
}

// hideInResult blots secrets out of all that a run has said. Its log can then no longer be read in place of a new run.
func hideInResult(secrets hide.Secrets, result *pluginpb.RunResult) {
	if secrets.None() {
		return
	}
	result.Reason, result.MachineFault = secrets.InExcerpt(result.Reason), secrets.InExcerpt(result.MachineFault)
	hideInAnswer(secrets, result.Answer)
	if len(result.Log) == 0 {
		return
	}
	log, err := runlog.Decode(result.Log)
	if err != nil {
		result.Log = nil
		return
	}
	found := secrets.InPlace(log.Stdout.Text)
	found = secrets.InPlace(log.Stderr.Text) || found
	for _, file := range log.Files {
		found = secrets.InPlace(file.Text) || found
	}
	if found {
		result.Log, result.LogPartial = log.Encode(), true
	}
}

func hideInAnswer(secrets hide.Secrets, answer *pluginpb.Answer) {
	if answer == nil {
		return
	}
	answer.Reason = secrets.InExcerpt(answer.Reason)
	// Digits that a numeric answer shares with a secret are chance, and must stay.
	if strings.Trim(answer.Objective, "0123456789+-.eE") != "" {
		answer.Objective = secrets.InText(answer.Objective)
	}
}
