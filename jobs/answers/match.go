package answers

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/solverfarm/solverfarm/internal/lazy"
	"github.com/solverfarm/solverfarm/internal/suffix"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// An Instance is what an entry's name is compared with.
type Instance struct {
	// Name is its name in the sweep.
	Name string
	// Path is the absolute path of a file. It is empty for a generated instance, which only its Name matches.
	Path string
}

// A Match pairs an instance's name with its entry.
type Match struct {
	Instance string
	Entry    *Entry
}

// fileName is a path taken apart, without a compression suffix.
type fileName struct {
	folders []string // from the innermost outwards
	base    string
}

var extension = lazy.Regexp(`.(\.[A-Za-z]\w+)$`) // The ends of "ratio-4.26" and "t5.B" are none.

func splitName(name string) fileName {
	parts := strings.Split(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/")
	folders := slices.DeleteFunc(parts[:len(parts)-1], func(part string) bool { return part == "" || part == ".." })
	slices.Reverse(folders)
	return fileName{folders: folders, base: suffix.WithoutCompression(parts[len(parts)-1])}
}

func (n fileName) stem() string {
	if match := extension().FindStringSubmatchIndex(n.base); match != nil {
		return n.base[:match[2]]
	}
	return n.base
}

// closeness is 0 if an entry's name cannot stand for a file, and grows with what they share: folders count most.
func closeness(entry, file fileName) int {
	if len(entry.folders) > len(file.folders) || !slices.Equal(entry.folders, file.folders[:len(entry.folders)]) {
		return 0
	}
	folders := 4 * len(entry.folders)
	switch {
	case entry.base == file.base:
		return folders + 4
	case entry.base == file.stem() || entry.stem() == file.base:
		return folders + 3
	case strings.EqualFold(entry.base, file.base):
		return folders + 2
	case strings.EqualFold(entry.base, file.stem()) || strings.EqualFold(entry.stem(), file.base):
		return folders + 1
	}
	return 0
}

// lookup is where a name is filed: under its base or stem, with its innermost folder if it has one.
type lookup struct{ folder, word string }

func lookupsOf(name fileName, folder string) []lookup {
	return slices.Compact([]lookup{{folder, strings.ToLower(name.base)}, {folder, strings.ToLower(name.stem())}})
}

// A Matcher finds the entries of a sweep's instances, which it is given one by one.
type Matcher struct {
	file   *File
	names  []fileName       // of the entries
	filed  map[lookup][]int // positions of entries
	exact  map[int]string   // by entry, the instance that has just its name
	claims map[int][]string // by entry, the other instances that it fits best
}

// NewMatcher indexes the file's names.
func NewMatcher(file *File) *Matcher {
	m := &Matcher{file: file, filed: map[lookup][]int{}, exact: map[int]string{}, claims: map[int][]string{}}
	for i, entry := range file.Entries {
		name := splitName(entry.Name)
		m.names = append(m.names, name)
		for _, key := range lookupsOf(name, name.innermost()) {
			m.filed[key] = append(m.filed[key], i)
		}
	}
	return m
}

func (n fileName) innermost() string {
	if len(n.folders) == 0 {
		return ""
	}
	return n.folders[0]
}

// Add gives an instance the entry whose name is closest to its own. A name may leave out the outer folders, the
// extension and the compression suffix, or have the last two where the file lacks them.
func (m *Matcher) Add(instance Instance) error {
	if at, named := m.file.positions[instance.Name]; named {
		m.exact[at] = instance.Name
		return nil
	}
	if instance.Path == "" {
		return nil
	}
	closest := m.closest(splitName(instance.Path))
	if len(closest) == 0 {
		return nil
	}
	first := m.file.Entries[closest[0]]
	for _, at := range closest[1:] {
		if other := m.file.Entries[at]; !sameValues(first, other) {
			return userfile.Error(m.file.Path, other.Line, fmt.Errorf("both %q and %q on line %d could mean the instance %q: keep one",
				other.Name, first.Name, first.Line, instance.Name))
		}
	}
	m.claims[closest[0]] = append(m.claims[closest[0]], instance.Name)
	return nil
}

func sameValues(a, b Entry) bool {
	return !contradict(a, b) && a.Answer == b.Answer && (a.Best == nil) == (b.Best == nil) && (a.Bound == nil) == (b.Bound == nil)
}

func (m *Matcher) closest(file fileName) []int {
	var closest []int
	most := 1
	for _, key := range slices.Concat(lookupsOf(file, ""), lookupsOf(file, file.innermost())) {
		for _, at := range m.filed[key] {
			switch score := closeness(m.names[at], file); {
			case score > most:
				closest, most = []int{at}, score
			case score == most:
				closest = append(closest, at)
			}
		}
	}
	slices.Sort(closest)
	return slices.Compact(closest)
}

// Matches returns the instances that have an entry, sorted by name. It refuses an entry that could mean several.
func (m *Matcher) Matches() ([]Match, error) {
	var matches []Match
	for at := range m.file.Entries {
		entry, claims := &m.file.Entries[at], m.claims[at]
		switch {
		case m.exact[at] != "":
			matches = append(matches, Match{m.exact[at], entry})
		case len(claims) == 1:
			matches = append(matches, Match{claims[0], entry})
		case len(claims) > 1:
			return nil, userfile.Error(m.file.Path, entry.Line,
				fmt.Errorf("%q could mean the instance %q or %q: write it with its folder and extension", entry.Name, claims[0], claims[1]))
		}
	}
	slices.SortFunc(matches, func(a, b Match) int { return strings.Compare(a.Instance, b.Instance) })
	return matches, nil
}
