// Package load reads any input of an analysis: it tells the formats apart, and joins several inputs into one table.
package load

import (
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/table"
	"github.com/solverfarm/solverfarm/results/table/aslib"
	"github.com/solverfarm/solverfarm/results/table/metadata"
	"github.com/solverfarm/solverfarm/results/userfile"
)

// Table reads bundles and ASlib scenarios, as folders or .zip files, and tables, as CSV files or as a folder's
// metadata.csv. Several inputs become one table, unless pooling them would be unfair; docs/analysis.md has the rules.
func Table(inputs ...string) (*table.Table, error) {
	if len(inputs) == 0 {
		return nil, usage.Errorf("there is no input")
	}
	parts := make([]part, len(inputs))
	for i, input := range inputs {
		t, err := readTable(input)
		if err != nil || len(inputs) == 1 {
			return t, err
		}
		provenance, err := bundle.ReadProvenance(input)
		if err != nil {
			return nil, err
		}
		parts[i] = part{Table: t, input: input, provenance: provenance}
	}
	return join(parts)
}

func readTable(input string) (*table.Table, error) {
	opened, err := bundle.Open(input)
	if err != nil {
		return nil, err
	}
	if opened != nil {
		defer opened.Close()
		return readBundle(opened)
	}
	folder, err := userfile.OpenFolder(input)
	if err != nil {
		return nil, err
	}
	if folder == nil {
		return metadata.ReadFile(input)
	}
	defer folder.Close()
	folder.Enter(aslib.RunsFile)
	folder.Enter(bundle.MetadataFile)
	switch {
	case folder.Has(aslib.RunsFile):
		return aslib.Read(folder)
	case folder.Has(bundle.MetadataFile):
		return metadata.ReadFolder(folder)
	}
	return nil, usage.Errorf("%s is not a bundle, a table or an ASlib scenario: it has no %s, %s or %s",
		folder.Name, bundle.ManifestFile, bundle.MetadataFile, aslib.RunsFile)
}
