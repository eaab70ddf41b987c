package answers

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
)

func describe(file *File) string {
	var entries []string
	for _, entry := range file.Entries {
		text := entry.Name + ":" + entry.Answer
		if entry.Best != nil {
			text += fmt.Sprint(" best ", *entry.Best)
		}
		if entry.Bound != nil {
			text += fmt.Sprint(" bound ", *entry.Bound)
		}
		entries = append(entries, text)
	}
	return strings.Join(entries, ", ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const (
		solu  = "=opt= a -1.5\n=best= b 7\n=bestdual= b 5\n=inf= c\n=unbd= d\n=unkn= e\n=opt= f 9007199254740993\n"
		table = "instance,answer,best,bound\na,-1.5,,\nb,,7,5\nc,Infeasible\nd,unbounded,,\ne,UNKNOWN,NA,-inf\nf,9007199254740993,,\n"
		want  = "a:-1.5, b: best 7 bound 5, c:infeasible, d:unbounded, e:, f:9007199254740993"
	)
	for name, text := range map[string]string{
		"plain.solu":     solu,
		"WINDOWS.SOLU":   "\ufeff" + strings.ReplaceAll(solu, "\n", "\r\n"),
		"mac.solu":       strings.ReplaceAll(solu, "\n", "\r"),
		"comments.solu":  "# caf\xe9\n\n" + strings.NewReplacer(" ", "\t ", "\n", " # sure\n", "=opt=", "=OPT=").Replace(solu),
		"plain.csv":      table,
		"titled.csv":     "\ufeffOur answers\r\n\r\n" + strings.ReplaceAll(table, "\n", "\r\n,,,\r\n"),
		"semicolons.csv": strings.NewReplacer(",", ";", ".", ",", "instance", "Instance").Replace(table),
		"twice.tsv":      strings.ReplaceAll(table+"a,-1.5\n", ",", "\t"),
	} {
		file, err := Parse(name, strings.NewReader(text))
		if err != nil || describe(file) != want {
			t.Errorf("%s gave %s (%v)", name, describe(file), err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for _, c := range [][2]string{
		{"=opt= a 1\n=opt= b\n", `a.solu:2: =opt= needs a name and a value`},
		{"\n=opt= a 1,5\n", `a.solu:2: the value "1,5" of "a" is not a number`},
		{"=opt= a nan\n", `a.solu:1: the value "nan"`},
		{"=optimal= a 1\n", `a.solu:1: "=optimal=" is none of the tags`},
		{"=opt= a 1\n=inf= a\n", `a.solu:2: line 1 gives "a" another value`},
		{"name,result\na,1\n", `a.csv:1: found no header with the columns instance and answer`},
		{"instance,answer\na,1\nb,2,3\n", `a.csv:3: 3 cells where the header has 2`},
		{"instance,answer\na,1\nb\n", `a.csv:3: 1 cells where the header has 2`},
		{"instance,answer\na,12 km\n", `a.csv:2: "12 km" is not a number`},
		{"instance,answer\na,#REF!\n", `a.csv:2: "#REF!" is a spreadsheet's error`},
		{"instance,answer\na,\"1,024\"\n", `a.csv:2: the comma in "1,024"`},
		{"instance,answer\na,inf\n", `a.csv:2: "inf" could mean infeasible or unbounded`},
		{"instance,answer\n,1\n", `a.csv:2: the row names no instance`},
	} {
		name, _, _ := strings.Cut(c[1], ":")
		_, err := Parse(name, strings.NewReader(c[0]))
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), c[1]) {
			t.Errorf("%q gave %v, want %s", c[0], err, c[1])
		}
	}
}

// match gives each name its position as its answer, and returns "instance=answer" for each match.
func match(names, instances []string) (string, error) {
	file := &File{Path: "a.csv", positions: map[string]int{}}
	for i, name := range names {
		_ = file.add(Entry{Name: name, Line: i + 1, Answer: fmt.Sprint(i)}) // The names differ.
	}
	matcher := NewMatcher(file)
	for _, name := range instances {
		err := matcher.Add(Instance{Name: name, Path: path.Join("/lab/study", name)})
		if err != nil {
			return "", err
		}
	}
	matches, err := matcher.Matches()
	var found []string
	for _, m := range matches {
		found = append(found, m.Instance+"="+m.Entry.Answer)
	}
	return strings.Join(found, " "), err
}

func TestNamesMatchAsUsersExpect(t *testing.T) {
	for _, c := range []struct{ names, instances, want string }{
		{"a", "in/a.mps.gz in/ab.mps", "in/a.mps.gz=0"},
		{"a.mps.gz", "../in/a.gz", "../in/a.gz=0"},
		{`in\a.cnf /lab/study/in/b.cnf ./in/c`, "in/a.cnf.xz in/b.cnf in/c.cnf", "in/a.cnf.xz=0 in/b.cnf=1 in/c.cnf=2"},
		{"P0033", "p0033.mps", "p0033.mps=0"},
		{"A a", "a.mps A.mps", "A.mps=0 a.mps=1"},
		{"t x/t", "x/t.txt y/t.txt", "x/t.txt=1 y/t.txt=0"},
		{"t.txt", "t.txt x/t.txt", "t.txt=0"},
		{"t5.B t5", "t5.B.cnf t5.cnf", "t5.B.cnf=0 t5.cnf=1"},
		{"t5.B", "t5.gz", ""},
		{"t5", "t5.B.gz", ""},
		{"r-4", "r-4.26", ""},
		{"a.lp", "a.mps", ""},
		{"x/a", "y/a.mps", ""},
		{"t", "x/t.txt y/t.txt", `a.csv:1: "t" could mean the instance "x/t.txt" or "y/t.txt"`},
		{"a", "a.lp a.mps", `a.csv:1: "a" could mean`},
		{"a.mps a.lp", "a.gz", `a.csv:2: both "a.lp" and "a.mps" on line 1 could mean the instance "a.gz"`},
	} {
		got, err := match(strings.Fields(c.names), strings.Fields(c.instances))
		if err == nil && got != c.want || err != nil && (c.want == "" || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%s for %s gave %q (%v), want %q", c.names, c.instances, got, err, c.want)
		}
	}
}

// However the names are shortened, an instance gets its own answer or the file is refused.
func TestNoInstanceGetsAnothersAnswer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		instances := rapid.SliceOfNDistinct(rapid.StringMatching(`[xy]/[ab]\.(lp|mps)`), 1, 5, rapid.ID).Draw(t, "instances")
		var names []string
		for _, name := range instances {
			short := strings.TrimSuffix(name, path.Ext(name))
			names = append(names, rapid.SampledFrom([]string{name, name + ".gz", "study/" + name, short}).Draw(t, "name"))
		}
		got, err := match(names, instances)
		for i, instance := range instances {
			unique := strings.Count(" "+strings.Join(names, "  ")+" ", " "+names[i]+" ") == 1
			if err == nil && unique && !strings.Contains(got, fmt.Sprintf("%s=%d", instance, i)) {
				t.Fatalf("%q for %q gave %s", names, instances, got)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("=opt= a 1\n=best= ../b.gz 2 # c\n", true)
	f.Add("title\ninstance;answer;best\na;1,5;\n\"x/b\";SAT;2\n", false)
	f.Fuzz(func(t *testing.T, text string, isSolu bool) {
		name := map[bool]string{true: "a.solu", false: "a.csv"}[isSolu]
		file, err := Parse(name, strings.NewReader(text))
		if err != nil {
			if !usage.Is(err) || !strings.HasPrefix(err.Error(), name+":") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		matcher := NewMatcher(file)
		for _, entry := range file.Entries {
			_ = matcher.Add(Instance{Name: entry.Name, Path: "/" + entry.Name})
		}
		matches, err := matcher.Matches()
		if err != nil || len(matches) != len(file.Entries) {
			t.Fatalf("%d of %d entries match their own names (%v)", len(matches), len(file.Entries), err)
		}
	})
}
