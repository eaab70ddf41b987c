package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/runs"
)

// slowHost is the ratio that a host must be proven to exceed to be called slow. Equal machines differ by less.
const slowHost = 1.03

// A Host is one machine's speed against the others'.
type Host struct {
	Name string `json:"name"`
	Runs int    `json:"runs"`
	// Matched counts its instances that have a like one elsewhere: the same, or a repetition of the same parameter set.
	Matched int `json:"matched"`
	// Ratio is its time over the other hosts' on those, with the same solver, and Low and High are its 95% interval.
	Ratio Number `json:"ratio"`
	Low   Number `json:"low"`
	High  Number `json:"high"`
	// Slow holds after Holm's correction for the number of hosts.
	Slow bool `json:"slow"`
}

// A visit is one solver's runs on one instance and one host.
type visit struct {
	group, solver, instance, host int32
	logSeconds                    table.Mean
}

// Hosts compares each host with its peers, and returns nil if there are none. Hosts get different instances, so their
// mean times say nothing: each visit is matched with one that did like work elsewhere.
func Hosts(set *runs.Set) []Host {
	if len(set.Hosts) < 2 || set.Measure != table.Time {
		return nil
	}
	hosts := make([]Host, len(set.Hosts))
	for _, run := range set.Runs {
		if run.Host != runs.NoHost {
			hosts[run.Host].Runs++
		}
	}
	p := make([]float64, len(hosts))
	for h, differences := range differencesFromPeers(visitsOf(set), len(hosts)) {
		host := &hosts[h]
		host.Name, host.Matched = set.Hosts[h], len(differences)
		host.Ratio = Number(math.Exp(stat.Mean(differences, nil)))
		oneSided, low := above(differences)
		floats.Scale(-1, differences)
		_, negatedHigh := above(differences)
		host.Low, host.High = Number(math.Exp(low)), Number(math.Exp(-negatedHigh))
		p[h] = min(1, 2*oneSided)
	}
	for h, corrected := range Holm(p) {
		hosts[h].Slow = corrected < Level && hosts[h].Low > slowHost
	}
	slices.SortStableFunc(hosts, func(a, b Host) int { return cmp.Compare(b.Ratio, a.Ratio) })
	return hosts
}

// visitsOf returns the visits with those of one group and solver next to each other. A time-out counts as the limit.
func visitsOf(set *runs.Set) []visit {
	groups := set.Groups()
	byGroup := make([][]int32, len(set.Instances))
	for r, run := range set.Runs {
		if run.Host != runs.NoHost && (run.Status == runs.OK && run.Seconds > 0 || run.Status == runs.Timeout && set.Limit > 0) {
			byGroup[groups[run.Instance]] = append(byGroup[groups[run.Instance]], int32(r))
		}
	}
	var visits []visit
	for group, members := range byGroup {
		if !slices.ContainsFunc(members, func(r int32) bool { return set.Runs[r].Host != set.Runs[members[0]].Host }) {
			continue
		}
		slices.SortFunc(members, func(a, b int32) int {
			x, y := &set.Runs[a], &set.Runs[b]
			return cmp.Or(cmp.Compare(x.Solver, y.Solver), cmp.Compare(x.Instance, y.Instance), cmp.Compare(x.Host, y.Host))
		})
		for _, r := range members {
			run := set.Runs[r]
			last := len(visits) - 1
			if last < 0 || visits[last].solver != run.Solver || visits[last].instance != run.Instance || visits[last].host != run.Host {
				visits = append(visits, visit{group: int32(group), solver: run.Solver, instance: run.Instance, host: run.Host})
			}
			seconds := run.Seconds
			if run.Status == runs.Timeout {
				seconds = set.Limit
			}
			visits[len(visits)-1].logSeconds.Add(math.Log(seconds))
		}
	}
	return visits
}

// differencesFromPeers returns, by host, one logarithm of a ratio for each of its matched instances.
func differencesFromPeers(visits []visit, hosts int) [][]float64 {
	byInstance := make([]map[int32]table.Mean, hosts)
	for host := range byInstance {
		byInstance[host] = map[int32]table.Mean{}
	}
	for len(visits) > 0 {
		end := slices.IndexFunc(visits, func(v visit) bool { return v.group != visits[0].group || v.solver != visits[0].solver })
		if end < 0 {
			end = len(visits)
		}
		matchVisits(visits[:end], func(own, peer visit) {
			mean := byInstance[own.host][own.instance]
			mean.Add(own.logSeconds.Sum/own.logSeconds.Count - peer.logSeconds.Sum/peer.logSeconds.Count)
			byInstance[own.host][own.instance] = mean
		})
		visits = visits[end:]
	}
	differences := make([][]float64, hosts)
	for host, means := range byInstance {
		for _, instance := range slices.Sorted(maps.Keys(means)) {
			differences[host] = append(differences[host], means[instance].Sum/means[instance].Count)
		}
	}
	return differences
}

// matchVisits gives each visit the next one on another host, going round. No host gets one peer twice, so that its
// differences are independent.
func matchVisits(alike []visit, match func(own, peer visit)) {
	type cursor struct{ next, end int }
	cursors := make(map[int32]cursor, 8)
	for place, own := range alike {
		c, started := cursors[own.host]
		if !started {
			c.end = place + len(alike)
		}
		c.next = max(c.next, place+1)
		for c.next < c.end && alike[c.next%len(alike)].host == own.host {
			c.next++
		}
		if c.next < c.end {
			match(own, alike[c.next%len(alike)])
			c.next++
		}
		cursors[own.host] = c
	}
}
