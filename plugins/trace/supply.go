package trace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Supply is what a watched run was given when it asked. An unwatched run that gets it beforehand finds the same files.
type Supply struct {
	mirror Mirror
	// filled and listed have originals, parents first, and offered has names in the working folder.
	filled, listed, offered []string
}

func (w *walker) supply() *Supply {
	s := &Supply{mirror: w.mirror, filled: slices.Sorted(maps.Keys(w.filled)), offered: slices.Sorted(maps.Keys(w.offered))}
	for _, folder := range slices.Sorted(maps.Keys(w.listed)) {
		original, _ := w.original(folder)
		s.listed = append(s.listed, original)
	}
	return s
}

// Deliver fills the mirror and a working folder.
func (s *Supply) Deliver(work string) error {
	for _, original := range s.filled {
		err := s.mirror.fill(original, false)
		if err != nil {
			return err
		}
	}
	for _, folder := range s.listed {
		err := s.mirror.list(folder)
		if err != nil {
			return err
		}
	}
	for _, name := range s.offered {
		err := os.Symlink(filepath.Join(s.mirror.Root, s.mirror.Home, name), filepath.Join(work, name))
		if ignoreExisting(err) != nil {
			return err
		}
	}
	return nil
}
