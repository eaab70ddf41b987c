package fill

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/farm"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// largestDefault bounds the default size limit, since the search makes thousands of instances on one machine.
const largestDefault = 1 << 30

// bound gives each family its size limits and ranges, and returns those that can be searched.
// No instance may be smaller than the bundles' smallest: it would be too quick to time, and lie beyond the space.
func (r *Report) bound(ctx context.Context, families []*family, sampler *farm.Sampler, o Options) ([]*family, error) {
	smallest := int64(math.MaxInt64)
	for _, f := range families {
		for _, set := range f.known {
			size, _, err := sampler.Estimate(ctx, f.name, set.values)
			if err != nil {
				return nil, err
			}
			f.most = max(f.most, size)
			if size > 0 {
				smallest = min(smallest, size)
			}
		}
	}
	var fixed, unsized []string
	families = slices.DeleteFunc(families, func(f *family) bool {
		if f.most > 0 {
			f.least, f.most = smallest, cmp.Or(o.MaxSize, min(f.most, largestDefault))
		}
		if f.findAxes(o.Widen); f.axes == nil {
			fixed = append(fixed, f.name)
		} else if f.most == 0 {
			unsized = append(unsized, f.name)
		}
		return f.axes == nil
	})
	for _, f := range families {
		if f.most < f.least {
			return nil, usage.Errorf("the size limit of %s is below the bundles' smallest instance, at %s: give a larger --max-size",
				humanize.IBytes(uint64(f.most)), humanize.IBytes(uint64(f.least)))
		}
		r.SizeLimit = max(r.SizeLimit, f.most)
	}
	switch {
	case len(families) == 0:
		return nil, usage.Errorf("no generator's parameters vary in the bundles, so there are no ranges to search: give some of them two values or more")
	case fixed != nil:
		r.Notes = append(r.Notes, fmt.Sprintf("Not searched, since the bundles hold one parameter set of each: %s.", strings.Join(fixed, ", ")))
	}
	if unsized != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("Nothing estimates the size of what %s makes, so --max-size and --widen do not apply: "+
			"for each new parameter set, the bundles hold one that is as large in every parameter.", strings.Join(unsized, ", ")))
	}
	return families, nil
}

// allows reports whether a parameter set is valid, within the size limits, and likely to give a row.
func (f *family) allows(ctx context.Context, values []float64, sampler *farm.Sampler) (bool, error) {
	size, valid, err := sampler.Estimate(ctx, f.name, values)
	fits := size >= f.least && size <= f.most
	if f.most == 0 {
		fits = f.dominated(values)
	}
	return valid && fits && !f.likelyLost(values), err
}
