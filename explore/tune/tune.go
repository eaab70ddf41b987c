package tune

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/explore/tune/space"
	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/jobs/sweep"
)

// A Request says what to tune.
type Request struct {
	Spec   *sweep.Spec
	Solver string
	Space  space.Files
	// Budget is the solver's CPU time in the search, with what an earlier search in Out has spent.
	Budget time.Duration
	Seed   uint64
	// Out is a folder that exists. It names the search, and holds the test's bundle.
	Out string
	// Portfolio, if set, is the sweep file to write with a few complementary settings.
	Portfolio string
	// Progress is told what is going on, and how much of that is done.
	Progress func(text string, done, total int)
}

// A Tuning is a search that is ready to start or to go on.
type Tuning struct {
	*target
	request Request
	search  *search
	state   *state
	// startedOver says that the farm had no runs of the search that the folder names.
	startedOver bool
}

// Open checks a request without any farm, and finds the search that its folder names. The caller closes the Tuning.
func Open(ctx context.Context, request Request) (*Tuning, error) {
	if request.Budget <= 0 {
		return nil, usage.Errorf("--budget must be a time above 0, such as 10m")
	}
	target, err := newTarget(ctx, request)
	if err != nil {
		return nil, err
	}
	t := &Tuning{target: target, request: request}
	t.search = newSearch(t.space, t.goal(), t.training, request.Budget.Seconds(), request.Seed)
	if request.Portfolio != "" {
		t.search.auditions = newAuditions()
		_, err = t.portfolioSweep(t.search.candidates[:1])
		if err != nil {
			return nil, err
		}
	}
	fingerprint, err := t.fingerprint(request.Space)
	if err != nil {
		return nil, err
	}
	const longestStem = 48 // A sweep's name has at most 64 letters.
	name := t.sweep.Name[:min(len(t.sweep.Name), longestStem)] + "-tune-" + strings.ToLower(rand.Text()[:5])
	t.state, err = openState(filepath.Join(request.Out, stateFile), state{Sweep: name, Fingerprint: fingerprint})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// Close lets another search use the folder.
func (t *Tuning) Close() {
	_ = t.state.file.Close() // Every write has been checked.
}

// Run searches until the budget is spent, and tests the best setting.
func (t *Tuning) Run(ctx context.Context, f *farm.Farm) (*report.Result[Summary], error) {
	err := t.runSearch(ctx, f)
	if err != nil {
		return nil, err
	}
	changes, err := t.testBest(ctx, f)
	if err != nil {
		return nil, err
	}
	summary := t.summarise(changes)
	if t.request.Portfolio != "" {
		summary.Portfolio, err = t.writePortfolio()
		if err != nil {
			return nil, err
		}
	}
	return t.publish(summary), nil
}

func (t *Tuning) showProgress() {
	s := t.search
	text := fmt.Sprintf("tried %s in %s", report.Plural(len(s.candidates), "setting"), report.Plural(s.runs, "run"))
	if s.incumbent.number != 0 {
		ratio := math.Exp(-s.candidates[0].against.logRatio())
		text += fmt.Sprintf("; the best costs %.2f times as much as the default in training", ratio)
	}
	total := int(math.Ceil(s.budget))
	t.request.Progress(text, min(int(s.spent), total), total)
}

// noteTrouble says why a search stands still.
func (t *Tuning) noteTrouble(progress farm.Progress) {
	reasons := slices.Clone(progress.Problems)
	for _, waiting := range progress.Waiting {
		reasons = append(reasons, "waiting: "+waiting.Reason)
	}
	if len(reasons) > 0 {
		t.request.Progress(reasons[0], 0, 0)
	}
}
