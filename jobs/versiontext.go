package jobs

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/solverfarm/solverfarm/internal/tail"
	"github.com/solverfarm/solverfarm/jobs/sweep"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// Limits on asking a program for its version. One that does not know the arguments may start to solve.
const (
	versionTimeout     = 10 * time.Second
	maxVersionOutput   = 64 << 10
	longestVersionText = 200
)

// recordVersionTexts asks the commands for their versions, unless the previous revision has asked the same of the same
// code. The columns' versions must be final.
func (l *loader) recordVersionTexts(ctx context.Context) error {
	if len(l.commandPrograms) == 0 {
		return nil
	}
	texts := map[uint64]string{} // by question
	for _, column := range l.previous().GetColumns() {
		texts[column.VersionQuestion] = column.VersionText
	}
	for _, column := range l.sweep.Columns {
		table, program := l.spec.Commands[column.Solver], l.commandPrograms[column.Name]
		if len(table.Version) == 0 {
			continue
		}
		isOwn := l.written.Commands[column.Solver].Sets("version")
		question := digest{}.text(column.Version, table.VersionPattern, fmt.Sprint(isOwn)).text(table.Version...).number()
		if _, asked := texts[question]; !asked {
			text, err := l.askVersion(ctx, program, table)
			if err != nil && isOwn { // A preset's way of asking may fail, since minisat, say, has none.
				return l.wrapCommand(column.Solver, "version", err)
			}
			texts[question] = text
		}
		column.VersionQuestion, column.VersionText = question, texts[question]
	}
	return ctx.Err()
}

func (l *loader) askVersion(ctx context.Context, program *farmpb.Program, table sweep.Command) (string, error) {
	dir, err := os.MkdirTemp("", "solverfarm-version-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	output := &firstBytes{}
	cmd := exec.CommandContext(ctx, program.Arguments[0], table.Version...)
	cmd.Dir, cmd.Env = dir, host.Environment(dir, dir, NewCopy(l.sweep, "", "").Environment(program))
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	err = cmd.Run()
	if err != nil {
		return "", fmt.Errorf("asking for the version failed: %w", err)
	}
	pattern := regexp.MustCompile(cmp.Or(table.VersionPattern, `(\S.*)`)) // It has been checked.
	for line := range bytes.Lines(output.kept) {
		groups := pattern.FindStringSubmatch(strings.TrimSpace(string(line)))
		if groups != nil {
			return fmt.Sprintf("%.*s", longestVersionText, l.sweep.Secrets().InExcerpt(tail.Text(strings.Join(groups[1:], "")))), nil
		}
	}
	return "", fmt.Errorf("asked for its version, it printed no line that matches '%s'", pattern)
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept []byte }

func (f *firstBytes) Write(data []byte) (int, error) {
	f.kept = append(f.kept, data[:min(len(data), maxVersionOutput-len(f.kept))]...)
	return len(data), nil
}
