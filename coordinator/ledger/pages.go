package ledger

import (
	"fmt"
	"sync"

	"github.com/solverfarm/solverfarm/proto/farmpb"
)

// keptViews is how many pulls of resting revisions can take turns without indexing again.
const keptViews = 4

// Pager serves the rows of revisions that are not being measured. It keeps their views from page to page.
type Pager struct {
	Ledger *Ledger
	mu     sync.Mutex
	views  map[viewKey]*View
}

// viewKey changes if the revision is resumed and gains results.
type viewKey struct {
	revision uint64
	finished uint32
}

func keyOf(revision *farmpb.Revision, progress *farmpb.Progress) viewKey {
	return viewKey{revision.Id, progress.Done + progress.Failed}
}

// Page returns about size bytes of rows.
func (p *Pager) Page(request *farmpb.RowsRequest, size int) (*farmpb.Rows, error) {
	state, err := p.Ledger.Revision(request.Name, request.Number)
	if err != nil {
		return nil, err
	}
	if request.Id != 0 && request.Id != state.Revision.Id {
		return nil, fmt.Errorf("the sweep %s was removed, and another has its name", request.Name)
	}
	p.mu.Lock()
	view := p.views[keyOf(state.Revision, state.Progress)]
	p.mu.Unlock()
	if view == nil {
		view, err = p.Ledger.View(state.Revision)
		if err != nil {
			return nil, err
		}
		p.Keep(view, state.Progress)
	}
	return view.CheckedPage(request.From, state.Progress, size)
}

// CheckedPage is [View.Page], but fails if damage has changed the rows since progress was counted.
func (v *View) CheckedPage(from uint32, progress *farmpb.Progress, size int) (*farmpb.Rows, error) {
	page, err := v.Page(from, progress.CpuModel, size)
	if err != nil {
		return nil, err
	}
	return page, v.checkWhole(progress)
}

// Keep saves indexing a revision whose view is at hand.
func (p *Pager) Keep(view *View, progress *farmpb.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.views == nil || len(p.views) >= keptViews {
		p.views = map[viewKey]*View{}
	}
	p.views[keyOf(view.Revision, progress)] = view
}
