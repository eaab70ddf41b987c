package command

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/solverfarm/solverfarm/internal/proc"
	"github.com/solverfarm/solverfarm/plugins/host"
	"github.com/solverfarm/solverfarm/plugins/trace"
	"github.com/solverfarm/solverfarm/proto/farmpb"
	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// A compressed file may unpack to unpackedBytes, or to unpackedRatio times its size if that is more.
const (
	unpackedBytes = 1 << 30
	unpackedRatio = 100
)

// instance is an input, with the copy that this slot's commands get in a folder of its own.
type instance struct {
	name           string
	original, path string
	// companions holds pairs of a placeholder and the path of a copy.
	companions []string
	files      *copies
	// unpacked is the folder with the companions' originals.
	unpacked string
	// printsMuch has the solvers that a terminal slows down on this instance.
	printsMuch map[*solver]bool
	// settled has the last watched run of the solvers that need no more watching on this instance.
	settled map[*solver]*trace.Report
}

// newInstance takes the plain file at original, and unpacks its companions.
func (s *server) newInstance(wanted *pluginpb.InstanceRequest, original, dir string) (*instance, error) {
	fileName := filepath.Base(cmp.Or(wanted.FileName, original))
	i := &instance{
		name: wanted.Name, original: original, files: newCopies(dir),
		printsMuch: map[*solver]bool{}, settled: map[*solver]*trace.Report{},
	}
	i.path = i.files.add(original, fileName)
	sources := map[string]string{}
	for _, companion := range wanted.Companions {
		name := (&farmpb.InputFile{Path: companion.Path}).PlainName()
		i.companions = append(i.companions, "{"+companion.Placeholder+"}", filepath.Join(dir, name))
		if sources[name] == companion.Path {
			continue
		}
		if name == fileName || sources[name] != "" {
			i.remove()
			return nil, fmt.Errorf("its companion %s has the same name as another of its files", companion.Path)
		}
		sources[name], i.unpacked = companion.Path, dir+"-companions"
		err := s.unpack(companion.Path, filepath.Join(i.unpacked, name))
		if err != nil {
			i.remove()
			return nil, err
		}
		i.files.add(filepath.Join(i.unpacked, name), name)
	}
	return i, nil
}

// remove leaves the folder to the next instance if that is all that is left, since making one is slow.
func (i *instance) remove() {
	if i.unpacked == "" && i.files.intact() && os.Remove(i.path) == nil {
		return
	}
	i.files.remove()
	if i.unpacked != "" {
		host.RemoveAll(i.unpacked)
	}
}

// taskOn is task for a loaded instance, as it was before any program had it.
func (p *program) taskOn(input *instance, pairs ...string) (task, error) {
	err := input.files.restore()
	if err != nil {
		return task{}, err
	}
	return p.task(input.path, append(pairs, input.companions...)...)
}

// unpack writes a file's plain content to a new file. It leaves room for the commands' copy.
func (s *server) unpack(from, to string) error {
	packed, err := os.Stat(from)
	if err != nil {
		return err
	}
	content, err := s.open(from)
	if err != nil {
		return err
	}
	defer content.Close()
	err = os.MkdirAll(filepath.Dir(to), 0o700)
	if err != nil {
		return machineError{err}
	}
	limit := max(unpackedBytes, unpackedRatio*packed.Size())
	room := min(limit, proc.FreeSpace(filepath.Dir(to))/2)
	fitting := &io.LimitedReader{R: content, N: room + 1}
	err = writeFile(to, 0o400, fitting)
	if err != nil {
		return fmt.Errorf("reading %s: %w", from, err)
	}
	if fitting.N > 0 {
		return nil
	}
	// Whose fault it is depends on how much more there is.
	os.Remove(to)
	rest, err := io.Copy(io.Discard, io.LimitReader(content, limit-room))
	size := room + 1 + rest
	switch {
	case err != nil:
		return fmt.Errorf("reading %s: %w", from, err)
	case size > limit:
		return fmt.Errorf("%s unpacks to more than %s, the limit for a compressed file of its size: if that is right, give the unpacked file",
			from, humanize.IBytes(uint64(limit)))
	}
	return machineError{fmt.Errorf("its temporary folder has no room for two copies of %s, of %s each: make room there, or point TMPDIR at a larger disk",
		from, humanize.IBytes(uint64(size)))}
}
