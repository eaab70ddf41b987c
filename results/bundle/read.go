package bundle

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/csvfile"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// A Reader is an open bundle.
type Reader struct {
	*userfile.Folder
	Manifest *Manifest
}

// Open opens a bundle's folder or .zip file, and returns nil if the path is not a bundle. The metadata.csv and the
// runs.csv of a bundle stand for the bundle, which alone knows the limits and why a cell is empty.
func Open(path string) (*Reader, error) {
	folder, err := userfile.OpenFolder(path)
	if err != nil {
		return nil, err
	}
	if folder == nil {
		folder = userfile.Dir(filepath.Dir(path))
		name := filepath.Base(path)
		if name != MetadataFile && name != RunsFile || !folder.Has(RunsFile) {
			return nil, nil
		}
	}
	folder.Enter(ManifestFile)
	if !folder.Has(ManifestFile) {
		return nil, folder.Close()
	}
	manifest, err := readManifest(folder)
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return &Reader{folder, manifest}, nil
}

func readManifest(folder *userfile.Folder) (*Manifest, error) {
	var manifest Manifest
	data, err := fs.ReadFile(folder.FS, ManifestFile)
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	switch {
	case manifest.Format > FormatVersion:
		return nil, usage.Errorf("%s has format %d, and this program reads up to %d: use a newer solverfarm", folder.Name, manifest.Format, FormatVersion)
	case err != nil:
		return nil, userfile.Error(folder.Path(ManifestFile), 0, err)
	case manifest.Format < 1 || !slices.Contains([]string{MeasureTime, MeasureWall, MeasureObjective}, manifest.Measure):
		return nil, usage.Errorf("%s is not a bundle's manifest: it lacks the format or the measure", folder.Path(ManifestFile))
	}
	return &manifest, nil
}

// EachRecord calls visit with the cells of the named columns, for every row of one of the bundle's CSV files.
// The slice of cells is reused for the next row.
func (r *Reader) EachRecord(name string, columns []string, visit func(cells []string) error) error {
	file, err := r.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	records := csv.NewReader(userfile.Text(file))
	records.ReuseRecord = true
	header, err := records.Read()
	if err != nil {
		return userfile.Error(r.Path(name), 1, err)
	}
	places := make([]int, len(columns))
	for c, column := range columns {
		places[c] = slices.Index(header, csvfile.Escape(column))
		if places[c] < 0 {
			return userfile.Error(r.Path(name), 1, fmt.Errorf("no column %s: the file is not as solverfarm wrote it", column))
		}
	}
	cells := make([]string, len(columns))
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return userfile.Error(r.Path(name), 0, err)
		}
		for c, place := range places {
			cells[c] = record[place]
		}
		if err := visit(cells); err != nil {
			line, _ := records.FieldPos(0)
			return userfile.Error(r.Path(name), line, err)
		}
	}
}
