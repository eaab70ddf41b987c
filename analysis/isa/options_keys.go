package isa

import (
	"cmp"
	"slices"
	"strings"
)

// keyOf returns the one spelling of an option's name that the reader asks for. The toolkits' releases differ in letter
// case, in underscores, and in the names below.
func keyOf(name string) string {
	key := strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", ""))
	group, member, _ := strings.Cut(key, ".")
	// These are the groups' names of about 2020.
	renamed := map[string]string{"pbldr": "pilot", "sbound": "cloister", "oracle": "pythia", "footprint": "trace"}
	if now, ok := renamed[group]; ok {
		key = now + "." + member
	}
	return cmp.Or(map[string]string{
		"general.betathreshold":  "perf.betathreshold",
		"corr.flag":              "sifted.flag",
		"clust.kdefault":         "sifted.k",
		"clust.replicates":       "sifted.replicates",
		"selvars.selvarstype":    "selvars.type",
		"trace.purity":           "trace.pi",
		"pythia.kfold":           "pythia.cvfolds",
		"cloister.corrthreshold": "cloister.cthres",
	}[key], key)
}

// idleKeys may be left unread. They are known, and either another option has switched them off, or they steer a search
// that is done in another way here.
func idleKeys() []string {
	return strings.Fields(`
		bound.flag norm.flag prelim.iqrmultiplier
		selvars.smallscale selvars.fileidx selvars.mindistance selvars.type
		sifted.rho sifted.pval sifted.k sifted.replicates sifted.ntrees sifted.maxiter corr.threshold
		clust.flag clust.silthreshold clust.ntrees clust.maxiter clust.useparallel
		pilot.ntries pilot.x0 pilot.cmaopts cloister.maxfeatures
		pythia.tuning pythia.ntuningiter pythia.skip pythia.cvgrid pythia.mincvgrid pythia.maxcvgrid
		trace.usesim trace.mininstances trace.minareafrac trace.rho trace.pctile trace.lowerpctile trace.upperpctile
		general.flag general.parallel general.ncores general.verbose`)
}

// isIdle reports whether an option that was not read can be ignored. Nothing in the groups that steer the workers and
// the output can change a result.
func isIdle(key string) bool {
	group, _, _ := strings.Cut(key, ".")
	return slices.Contains([]string{"parallel", "outputs", "webproc", "comment", "comments"}, group) || slices.Contains(idleKeys(), key)
}
