package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/usage"
)

const everyForm = `# A comment.
problem      = "mip"
solvers      = ["mine"]
seed         = 0
timeout      = 1.5
memory_limit = "1.5 GiB"
cores        = 2

[[instances]]
generator = "random"
params    = { n = [1, "2 * m"], m = 0.5 }

[[instances]]
files = "bench/*"
with  = { domain = "{folder}/domain.pddl" }

[commands.mine]
run       = ["{build}", "{flags}"]
objective = 'best: (\S+)'
env       = { THREADS = 4 }
outputs   = []

[settings.mine]
alpha = 1e6
build = [{ name = "old", file = "v1/solver" }, { file = "v2/solver" }]
flags = [[], ["--level", 2], { name = "x", value = true }]
`

func parse(t testing.TB, text string) *Spec {
	t.Helper()
	spec, err := Parse("sweep.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestParse(t *testing.T) {
	want := &Spec{
		Path: "sweep.toml", Problem: "mip", Solvers: []string{"mine"}, Seed: new(int64(0)),
		Timeout: 1500 * time.Millisecond, MemoryLimit: 3 << 29, Cores: []int{2},
		Instances: []Instances{
			{Generator: "random", Params: map[string]Param{"n": {{Number: 1}, {Formula: "2 * m"}}, "m": Numbers(0.5)}},
			{Files: []string{"bench/*"}, With: map[string]string{"domain": "{folder}/domain.pddl"}},
		},
		Commands: map[string]Command{"mine": {
			Run: []string{"{build}", "{flags}"}, Objective: `best: (\S+)`, Env: map[string]string{"THREADS": "4"}, Outputs: []string{},
		}},
		Settings: map[string]Settings{"mine": {
			"alpha": Texts("1000000"),
			"build": {{Name: "old", File: "v1/solver"}, {File: "v2/solver"}},
			"flags": {{Arguments: []string{}}, {Arguments: []string{"--level", "2"}}, {Name: "x", Text: "true"}},
		}},
	}
	got := parse(t, everyForm)
	got.origin = nil
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got.format(), want.format())
	}
}

func TestMistakes(t *testing.T) {
	var manyKeys strings.Builder
	for i := range 55_000 {
		fmt.Fprintf(&manyKeys, "k%d=1\n", i)
	}
	for text, want := range map[string]string{
		"\nthreads = 4":                            `:2: unknown key "threads": did you mean "cores"?`,
		"[commands.a]\nThreads = 4":                `:2: unknown key "Threads": did you mean "cores"?`,
		"[commands.a]\ntime_limit = 4":             `:2: unknown key "time_limit": did you mean "timeout", at the top`,
		"[commands.a]\ncmd = 4":                    `did you mean "run"?`,
		"preset = 'cbc'":                           `:1: the key "preset" belongs in a [commands.NAME] table`,
		"zebra = 1\napple = 2":                     `:1: unknown key "zebra" (known: name, `,
		"runs = 1\nRuns = 2":                       `runs is set twice`,
		"runs = 0":                                 `:1: runs must not be 0`,
		"cores = ['four']":                         `:1: cores must be a whole number (found: "four")`,
		"instances = [\n{},\n{ wher = 1 }]":        `:3: unknown key "wher": did you mean "where"?`,
		"[settings.a]\nb = { on = 1 }":             `:2: a setting's value is`,
		"[settings.a]\nb = [[[1]]]":                `:2: a setting's value is`,
		"\nruns\u00a0= 1":                          `:2: column 5 has U+00A0, a no-break space`,
		"runs =\u00a01":                            `:1: column 7 has U+00A0, a no-break space`,
		"runs = 1\u00a0":                           `no-break space`,
		"\u00a0runs = 1":                           `no-break space`,
		"solvers = ['a',\u00a0'b']":                `no-break space`,
		`name = "(\d+)"`:                           `:1: a backslash has a meaning of its own`,
		"name = “a”":                               `a typographic quote`,
		manyKeys.String():                          `:2001: a table may have at most 2000 keys`,
		"a" + strings.Repeat(".a", 250_000) + "=1": `:1: this key is longer or nested deeper`,
		"x=" + strings.Repeat("[", 250_000):        `:1: `,
	} {
		_, err := Parse("sweep.toml", []byte(text))
		if !usage.Is(err) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "sweep.toml:") {
			t.Errorf("%.100q\ngave %.300v\nwant %s", text, err, want)
		}
	}
}

func TestAnEditKeepsTheOtherKeysLines(t *testing.T) {
	original := parse(t, everyForm)
	edited := original.Clone()
	edited.Instances[0].Params["n"][0].Number = 7
	edited.Runs = 3
	for key, want := range map[string]string{
		"timeout":                 "sweep.toml:5: bad",
		"instances.2.with.domain": "sweep.toml:15: bad",
		"commands.mine.solved":    "sweep.toml:17: bad",
		"instances.1.params.n":    "sweep.toml: instances.1.params.n: bad",
		"runs":                    "sweep.toml: runs: bad",
	} {
		if got := edited.Wrap(key, errors.New("bad")).Error(); got != want {
			t.Errorf("%s gave %q, want %q", key, got, want)
		}
	}
	if string(original.Marshal()) != everyForm {
		t.Errorf("the unedited Spec is written as\n%s", original.Marshal())
	}
	if again := parse(t, string(edited.Marshal())); again.Runs != 3 || again.Instances[0].Params["n"][0].Number != 7 {
		t.Errorf("the edits are lost in\n%s", edited.Marshal())
	}
}

// fill draws every key, so that a new field is covered with no change here.
func fill(t *rapid.T, value reflect.Value) {
	text := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`[a-c'"\\ {}.#=\n]{1,6}`))
	switch target := value.Addr().Interface().(type) {
	case *string:
		*target = text.Draw(t, "text")
	case *bool:
		*target = rapid.Bool().Draw(t, "bool")
	case *int, *int64:
		value.SetInt(rapid.Int64().Draw(t, "whole"))
	case *float64:
		*target = rapid.Float64().Draw(t, "number")
	case *time.Duration:
		value.SetInt(rapid.Int64Range(1, int64(MaxDuration)).Draw(t, "duration"))
	case *Size:
		value.SetInt(rapid.Int64Range(1, int64(MaxSize)).Draw(t, "size"))
	case *Term:
		fill(t, value.Field(rapid.IntRange(0, 1).Draw(t, "form")))
	case *Value:
		fill(t, value.Field(rapid.IntRange(1, 3).Draw(t, "form")))
		target.Name = rapid.StringN(0, 2, -1).Draw(t, "name")
	case *[]Instances:
		*target = make([]Instances, 2)
		fill(t, value.Index(0))
	default:
		fillContainer(t, value, text)
	}
}

func fillContainer(t *rapid.T, value reflect.Value, names *rapid.Generator[string]) {
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(t, value.Elem())
	case reflect.Struct:
		for _, f := range fieldsOf(value) {
			if rapid.Bool().Draw(t, f.key) {
				fill(t, f.value)
			}
		}
	case reflect.Slice:
		length := rapid.IntRange(0, 3).Draw(t, "length")
		value.Set(reflect.MakeSlice(value.Type(), length, length))
		for i := range length {
			fill(t, value.Index(i))
		}
	case reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
		for _, name := range rapid.SliceOfN(names, 1, 2).Draw(t, "names") {
			entry := reflect.New(value.Type().Elem()).Elem()
			fill(t, entry)
			value.SetMapIndex(reflect.ValueOf(name), entry)
		}
	}
}

func TestWrittenSpecsParseToEqualOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec := &Spec{}
		fill(t, reflect.ValueOf(spec).Elem())
		parsed, err := Parse("", spec.Marshal())
		if err != nil {
			t.Fatalf("%v in\n%s", err, spec.Marshal())
		}
		parsed.origin = nil
		if !reflect.DeepEqual(parsed, spec) || !reflect.DeepEqual(spec.Clone(), spec) {
			t.Fatalf("wrote\n%s\nand read\n%s", spec.Marshal(), parsed.Marshal())
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyForm))
	f.Add([]byte("instances = [{ params.a = [nan, -inf] }]\r\n[validator]\ncheck\u00a0= 1979-05-27"))
	f.Fuzz(func(t *testing.T, source []byte) {
		spec, err := Parse("sweep.toml", source)
		if err != nil {
			if !usage.Is(err) || !strings.HasPrefix(err.Error(), "sweep.toml:") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		written := spec.format()
		if again := parse(t, string(written)).format(); !bytes.Equal(again, written) {
			t.Fatalf("wrote\n%s\nand then\n%s", written, again)
		}
	})
}
