package bundle

import "testing"

func TestTheFirstRunThatIsNotOKIsTheDefault(t *testing.T) {
	for want, statuses := range map[int][]string{1: {"ok", "ok"}, 2: {"ok", "crash", "timeout"}} {
		search := &LogSearch{Wanted: RunName{Instance: "a", Solver: "mine"}}
		search.SeeInstance("a")
		search.SeeRun("other", 3, "wrong")
		for i, status := range statuses {
			search.SeeRun("mine", i+1, status)
		}
		found, err := search.found()
		if err != nil || found.Run != want {
			t.Errorf("%v: got %+v, %v; want run %d", statuses, found, err, want)
		}
	}
}
