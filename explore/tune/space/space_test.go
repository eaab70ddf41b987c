package space

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

const iraceSpace = `# A comment
restart "--restart=" c (luby, geometric, off)
first   "--first="   i,log (10, 1000)      | restart != "off"
growth  "--growth "  r (1.1, 4)            | restart %in% c("geometric") # Another
last    "--last="    i ("first", "min(5000, first * 10)") | restart != "off"
shrink  ""           c ("", "--shrink #1")
[forbidden]
(restart == "off") & !(shrink == "")
[global]
digits = 2
`

const oldPCS = `restart {luby, geometric, off} [luby]
first [10, 1e3] [100]il
growth [1.1,4][2]
Conditionals:
first | restart in {luby, geometric}
growth | restart in {geometric}
Forbidden:
{restart=geometric, first=10}
`

const newPCS = `restart ordinal {luby, geometric, off} [luby]
first integer [10, 1000] [100] log
growth real [1.1, 4] [2]
first | restart == luby || restart<off && restart != luby
growth | restart > luby && restart < off
{restart=geometric, first=10}
`

func readTexts(t *testing.T, parameters, initial string) (*Space, error) {
	t.Helper()
	dir := t.TempDir()
	files := Files{Space: filepath.Join(dir, "space")}
	testenv.Must(t, os.WriteFile(files.Space, []byte(parameters), 0o600))
	if initial != "" {
		files.Default = filepath.Join(dir, "default")
		testenv.Must(t, os.WriteFile(files.Default, []byte(initial), 0o600))
	}
	return Read(files)
}

func TestDefaultsBecomeArguments(t *testing.T) {
	for _, test := range []struct{ parameters, initial, want string }{
		{iraceSpace, "", ""},
		{iraceSpace, "restart first growth last shrink\ngeometric 20 1.5 30 '--shrink #1'", "--restart=geometric|--first=20|--growth|1.5|--last=30|--shrink #1"},
		{"\ufeff" + strings.ReplaceAll(iraceSpace, "\n", "\r\n"), "shrink restart first\r\n1 \"\" \"off\" NA\r\n", "--restart=off"},
		{oldPCS, "", "-restart|luby|-first|100"},
		{newPCS, "", "-restart|luby|-first|100"},
	} {
		s := testenv.Sure(readTexts(t, test.parameters, test.initial))
		if got := strings.Join(s.Arguments(s.Default), "|"); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestDrawnSettingsObeyTheSpace(t *testing.T) {
	for _, text := range []string{iraceSpace, oldPCS, newPCS} {
		s, rng := testenv.Sure(readTexts(t, text, "")), rand.New(rand.NewPCG(1, 1))
		setting, firsts := s.Default, []float64{}
		for range 3000 {
			next := s.Complete(s.Vary(setting, rng.IntN(len(setting)), rng), rng)
			if next == nil {
				continue
			}
			setting = next
			v := s.Values(setting)
			forbidden := v["restart"] == "off" && v["shrink"] != "" || text != iraceSpace && v["restart"] == "geometric" && v["first"] == "10"
			misplaced := (v["first"] == "") != (v["restart"] == "off") || (v["growth"] != "") != (v["restart"] == "geometric")
			outside := setting[1] < 10 || setting[1] > 1000 || text == iraceSpace && (setting[3] < setting[1] || len(v["growth"]) > 4)
			if forbidden || misplaced || outside || testenv.Sure(s.SettingOf(v)).Key() != setting.Key() {
				t.Fatalf("drew %v", v)
			}
			if v["first"] != "" {
				firsts = append(firsts, setting[1])
			}
		}
		if median := testenv.Median(firsts); median < 50 || median > 200 || slices.Max(firsts) != 1000 {
			t.Errorf("on a logarithmic scale from 10 to 1000 the median is %v, and the most %v", median, slices.Max(firsts))
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const a = "a '-a' i (1, 5)\n"
	for _, test := range []struct{ parameters, initial, want string }{
		{"", "", "no parameters"},
		{a + "b '-b' x (1, 2)", "", "space:2: unknown type"},
		{a + "b '-b' r (2, 1)", "", "space:2: the lower bound"},
		{a + "b '-b' r,log (0, 1)", "", "space:2: b has a logarithmic"},
		{a + a, "", "space:2: a is already"},
		{a + "b '-b' c (x, y) | grepl('1', a)", "", `space:2: the R expression uses "grepl()", which is not supported`},
		{a + "b '-b' c (x, y) | a %in% 1:3", "", `space:2: the R expression uses ":", which is not supported`},
		{a + "b '-b' c (x, y) | z > 1", "", "space:2: unknown parameter"},
		{a + "b '-b' c (x, y) | b == 'x'", "", "space:2: the conditions form a cycle: b depends on b"},
		{a + "[forbidden]\na > 4\na < 5", "", "space:4: every setting seems to be forbidden"},
		{a, "a\n\n6", "default:3: a = 6 is outside its range"},
		{a, "a\nNA", "default:2: a is active"},
		{a + "[forbidden]\na == 2", "a\n2", "default:2: this setting is forbidden"},
		{"a [1, 5] [6]", "", "space:1: the default is not allowed: a = 6 is outside"},
		{"a {x, y} [x]\n{a=x}", "", "space:2: this line forbids the default"},
		{"a {x, y} [x]\nb {x, y} [x]\nb | a in {z}", "", "space:3: unknown value of a"},
	} {
		_, err := readTexts(t, test.parameters, test.initial)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %s", test.parameters, err, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{iraceSpace, oldPCS, newPCS} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines, err := splitLines("space", text)
		if err != nil {
			return
		}
		s, err := parse(Files{}, lines)
		if err != nil {
			return
		}
		setting := s.Random(rand.New(rand.NewPCG(1, 1)))
		if setting == nil {
			return
		}
		again, err := s.SettingOf(s.Values(setting))
		if err != nil || !slices.Equal(s.Arguments(again), s.Arguments(setting)) {
			t.Errorf("%v does not survive as text: %v", setting, err)
		}
	})
}
