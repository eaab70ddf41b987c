package slurm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/usage"
)

var (
	// idLine is the job's id, perhaps with its cluster, or what a site's wrapper prints if it ignores --parsable.
	idLine         = lazy.Regexp(`^(?:Submitted batch job )?(\d+)(?:;\S+| on cluster \S+)?$`)
	mentionsMemory = lazy.Regexp(`(?i)\bmem(ory)?(\b|_)`)
)

// MakeLogs makes the folder for the job's output.
func (j *Job) MakeLogs() error { return os.MkdirAll(j.logs, 0o700) }

// Submit hands the job to SLURM and returns its id. What sbatch has to say goes to messages.
// If the site refuses the way in which memory is asked for, it tries the others.
func (j *Job) Submit(ctx context.Context, messages io.Writer) (id string, err error) {
	err = j.MakeLogs()
	if err != nil {
		return "", err
	}
	var said string
	for i, form := range j.forms {
		id, said, err = form.submit(ctx)
		if err == nil && i > 0 {
			said += "The site refused --mem, so the job asks for its memory by the core or leaves it to the site.\n"
		}
		if !errors.Is(err, errRefused) || !mentionsMemory().MatchString(said) {
			break
		}
	}
	fmt.Fprint(messages, said)
	switch {
	case err != nil && strings.Contains(said, "Invalid job array specification"):
		return "", usage.Errorf("SLURM refused the array. Its MaxArraySize is usually 1001: ask for fewer --workers with more --cores, or submit several times")
	case errors.Is(err, errRefused) && mentionsMemory().MatchString(said) && len(j.forms) == 2:
		return "", fmt.Errorf("%w. If the site assigns memory by the core, leave the memory to the site and ask for enough cores", err)
	}
	return id, err
}

var errRefused = errors.New("sbatch did not take the job")

// submit returns the id, and all else that sbatch printed.
func (f jobForm) submit(ctx context.Context) (id, said string, err error) {
	// The options are repeated here because SBATCH_ variables override a script, but not a command line.
	sbatch := clientCommand(ctx, "sbatch", append([]string{"--parsable"}, f.options...)...)
	var complaints bytes.Buffer
	sbatch.Stdin, sbatch.Stderr = strings.NewReader(f.script), &complaints
	output, err := sbatch.Output()
	if err != nil {
		return "", string(output) + complaints.String(), fmt.Errorf("%w: %w", errRefused, err)
	}
	id, banner := splitID(string(output))
	if id == "" {
		err = errors.New("sbatch reported no failure, but printed no job id: squeue shows whether the job is queued")
	}
	return id, banner + complaints.String(), err
}

// splitID takes the last line that looks like an id, because some sites print a banner first.
func splitID(output string) (id, rest string) {
	lines := slices.Collect(strings.Lines(output))
	for i, line := range slices.Backward(lines) {
		if match := idLine().FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			return match[1], strings.Join(slices.Delete(lines, i, i+1), "")
		}
	}
	return "", output
}
