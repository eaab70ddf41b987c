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
	// Out is a folder that exists. It holds the state of the search, and the test's bundle.
	Out string
	// Portfolio, if set, is the sweep file to write with a few complementary settings.
	Portfolio string
	// Progress is told what is going on, and how much of that is done. It may be called from several goroutines.
	Progress func(text string, done, total int)
}

// A Tuning is a search that is ready to start or to go on.
type Tuning struct {
	*target
	request Request
	search  *search
	journal *journal
	// journalled is how many of the candidates the journal knows.
	journalled int
	// lanes has the batches that are under way.
	lanes map[int]*batch
}

// Open checks a request without any farm, and reads the search that its folder holds. The caller closes the Tuning.
func Open(ctx context.Context, request Request) (*Tuning, error) {
	if request.Budget <= 0 {
		return nil, usage.Errorf("the budget must be above 0, such as 10m")
	}
	target, err := newTarget(ctx, request)
	if err != nil {
		return nil, err
	}
	t := &Tuning{target: target, request: request, lanes: map[int]*batch{}}
	t.search = newSearch(t.space, t.goal(), t.training, request.Budget.Seconds(), request.Seed)
	t.journalled = len(t.search.candidates)
	if request.Portfolio != "" {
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
	path := filepath.Join(request.Out, journalFile)
	var events []event
	t.journal, events, err = openJournal(path, header{Format: journalFormat, Fingerprint: fingerprint, Sweep: name})
	if err != nil {
		return nil, err
	}
	for i, e := range events {
		err := t.apply(e)
		if err != nil {
			t.Close()
			return nil, usage.Errorf("%s:%d: it is damaged: %w", path, i+2, err)
		}
	}
	return t, nil
}

// Close lets another search use the folder.
func (t *Tuning) Close() {
	_ = t.journal.file.Close() // Every write has been checked.
}

// Run searches until the budget is spent, and tests the best setting.
func (t *Tuning) Run(ctx context.Context, f *farm.Farm) (*report.Result[Summary], error) {
	err := t.runSearch(ctx, f)
	if err != nil {
		return nil, err
	}
	err = t.removeLanes(ctx, f)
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
	text := fmt.Sprintf("tuning: %s in %s", report.Plural(len(s.candidates), "setting"), report.Plural(s.runs, "run"))
	if s.incumbent.number != 0 {
		ratio := math.Exp(s.standingOf(s.incumbent, s.candidates[0], s.instances).logRatio())
		text += fmt.Sprintf("; the best has %.2f of the default's training cost", ratio)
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
