package worker

import (
	"testing"

	"github.com/rs/zerolog"

	"github.com/solverfarm/solverfarm/internal/proc"
)

func TestSlotsKeepToWhatIsGranted(t *testing.T) {
	for _, c := range []struct {
		asked   int
		granted float64
		want    int
	}{{0, 0, 8}, {3, 0, 3}, {20, 0, 8}, {0, 2.5, 2}, {4, 2.5, 2}, {1, 2.5, 1}, {0, 0.5, 1}, {0, 16, 8}} {
		if got := slotCount(Options{Slots: c.asked, Log: zerolog.Nop()}, 8, proc.Grant{Cores: c.granted}); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
