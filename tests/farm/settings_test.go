package farm

import (
	"os"
	"strings"
	"testing"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

func TestSettingsChooseTheExecutableAndItsArguments(t *testing.T) {
	f := newFarm(t)
	f.Write("g.max", "")
	f.Write("tuned.cfg", "tuned")
	for _, build := range []string{"old", "new"} {
		f.Write(build+"/solver", "#!/bin/sh\nconfig=$(cat \"$1\"); shift; IFS='|'; echo \"says "+build+" $config $# $*\"\n")
	}
	f.Write("set.toml", `problem = "settings"
solvers = ["mine"]
runs = 1
[commands.mine]
run = ["./{build}/solver", "{config}", "{flags}", "{word}"]
objective = 'says (.+)'
check = false
[settings.mine]
build = ["old", "new"]
config = { file = "tuned.cfg" }
flags = [[], { name = "two", value = ["a b", "{seed}"] }]
word = "tuned.cfg"
`+oneFile)
	var got []string
	for _, run := range f.Run(0, "set").RunLines {
		got = append(got, run["solver"]+": "+run["objective"])
	}
	equal(t, "the runs", strings.Join(got, "\n"), `mine_build=old_flags=none: old tuned 1 tuned.cfg
mine_build=old_flags=two: old tuned 3 a b|{seed}|tuned.cfg
mine_build=new_flags=none: new tuned 1 tuned.cfg
mine_build=new_flags=two: new tuned 3 a b|{seed}|tuned.cfg`)
}

func TestAnUnchangedSolverIsAskedForItsVersionOnce(t *testing.T) {
	f := newFarm(t)
	f.Write("g.max", "")
	f.Write("asked.toml", "problem = 'sat'\nsolvers = ['mine']\nruns = 1\ncommands.mine = { preset = 'sat', run = ['./solver'] }\n"+oneFile)
	asked := f.Temp + "/asked"
	for _, version := range []string{"1.0", "1.0", "1.1"} {
		f.Write("solver", "#!/bin/sh\n[ \"$1\" = --version ] && echo "+version+" | tee -a "+asked+"\necho s UNSATISFIABLE\n")
		equal(t, "the version", f.Run(0, "asked").Solvers[0].VersionText, version)
	}
	equal(t, "the answers", string(testenv.Sure(os.ReadFile(asked))), "1.0\n1.1\n")
}
