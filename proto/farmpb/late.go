package farmpb

import (
	"cmp"
	"crypto/sha256"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/proto"

	"github.com/solverfarm/solverfarm/proto/pluginpb"
)

// PackLateFiles returns the files as a record stores them, or nil if there are none. solver is as in [LateFiles].
func (s *Sweep) PackLateFiles(solver string, files []*pluginpb.LateFile) []byte {
	if len(files) == 0 {
		return nil
	}
	list := &LateFiles{Solver: solver}
	for _, file := range files {
		stored := proto.CloneOf(file)
		stored.Path = s.storedPath(file.Path)
		list.Files = append(list.Files, stored)
	}
	slices.SortFunc(list.Files, func(a, b *pluginpb.LateFile) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.State, b.State))
	})
	list.Files = slices.CompactFunc(list.Files, func(a, b *pluginpb.LateFile) bool { return a.Path == b.Path && a.State == b.State })
	return list.Pack()
}

// Pack encodes and compresses the list.
func (l *LateFiles) Pack() []byte {
	encoded, _ := proto.Marshal(l) // Its texts have passed through a message before.
	return zstd.EncodeTo(nil, encoded)
}

// UnpackLateFiles reverses [LateFiles.Pack].
func UnpackLateFiles(packed []byte) (*LateFiles, error) {
	encoded, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		return nil, err
	}
	list := &LateFiles{}
	return list, proto.Unmarshal(encoded, list)
}

// Fold replaces the files' states, which do not compress, by one digest.
func (l *LateFiles) Fold() {
	hash := sha256.New()
	for _, file := range l.Files {
		hash.Write([]byte(file.State + "\n"))
		file.State = ""
	}
	l.Digest = hash.Sum(nil)
}

// mostLateBytes leaves a record room for its runs, and lets it complete a page of lists.
const mostLateBytes = 512 << 10

// FitLateFiles shortens the largest lists until the record fits in a message. A list first loses its files' own states.
// If that is not enough, it loses the files too, and its runs are never reused.
func (r *Record) FitLateFiles() {
	lists := []*[]byte{&r.LateFiles}
	size := len(r.LateFiles)
	for _, cell := range r.Cells {
		lists = append(lists, &cell.LateFiles)
		size += len(cell.LateFiles)
	}
	for _, shorten := range []func(*LateFiles){(*LateFiles).Fold, func(l *LateFiles) { l.Files = nil }} {
		slices.SortStableFunc(lists, func(a, b *[]byte) int { return len(*b) - len(*a) })
		for _, packed := range lists {
			if size <= mostLateBytes || len(*packed) == 0 {
				break
			}
			list, _ := UnpackLateFiles(*packed) // This process has packed it.
			shorten(list)
			size -= len(*packed)
			*packed = list.Pack()
			size += len(*packed)
		}
	}
}

// LateFilesID names a packed list in [Outdated].
func LateFilesID(packed []byte) uint64 {
	hash := fnv.New64a()
	hash.Write(packed)
	return hash.Sum64()
}

// storedPath stays right when the sweep's folder is moved, and shows no secret to those who may read records.
func (s *Sweep) storedPath(path string) string {
	name, secrets := s.FileName(path), s.Secrets()
	for _, variable := range slices.Sorted(maps.Keys(s.Inherited)) {
		value := string(s.Inherited[variable])
		if secrets.InText(value) != value {
			name = strings.ReplaceAll(name, value, "${"+variable+"}")
		}
	}
	return name
}

// LatePath returns the absolute path that a path in [LateFiles] stands for.
func (s *Sweep) LatePath(stored string) string {
	for variable, value := range s.Inherited {
		stored = strings.ReplaceAll(stored, "${"+variable+"}", string(value))
	}
	if filepath.IsAbs(stored) {
		return stored
	}
	return filepath.Join(s.Folder, stored)
}

// AllLateFiles returns the packed lists of the record and its cells.
func (r *Record) AllLateFiles() (lists [][]byte) {
	if len(r.LateFiles) > 0 {
		lists = append(lists, r.LateFiles)
	}
	for _, cell := range r.Cells {
		if len(cell.LateFiles) > 0 {
			lists = append(lists, cell.LateFiles)
		}
	}
	return lists
}
