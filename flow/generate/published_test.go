package generate

import (
	"math"
	"regexp"
	"testing"

	"github.com/solverfarm/solverfarm/flow/features"
	"github.com/solverfarm/solverfarm/flow/internal/flowtest"
	"github.com/solverfarm/solverfarm/internal/testenv"
)

// sample gathers one feature of some instances.
type sample []float64

func (s sample) meanAndVariance() (mean, variance float64) {
	for _, x := range s {
		mean += x / float64(len(s))
	}
	for _, x := range s {
		variance += (x - mean) * (x - mean) / float64(len(s)-1)
	}
	return mean, variance
}

// TestRandomFamiliesMatchThePublishedRows generates the smaller rows of the paper's table several
// times. A published value must lie within 6 standard deviations of our mean, after an allowance
// for the table's rounding and for the originals' slight bias at large capacities.
func TestRandomFamiliesMatchThePublishedRows(t *testing.T) {
	if testing.Short() {
		t.Skip("generates hundreds of instances")
	}
	const rowsPerFamily, seeds, mostArcs = 6, 12, 60_000
	rows, set := flowtest.Table(t, testenv.Data(t, "isa/Metadata_M0.csv")), features.MaxFlowPublished()
	for pattern, template := range map[string]string{
		`^AC_F_Rand_n(1000)_c(\d+)_`:            "ac n=$1 cap=$2",
		`^Netgen_n1000_d0.01_c(\d+)_`:           "netgen n=1000 m=9990 cap=$1",
		`^Random_n1000_d0.01_c(\d+)_`:           "random n=1000 m=9990 cap=$1",
		`^Genrmf_Long_4096_\d\(_10k`:            "rmf a=8 b=64",
		`^Genrmf_Wide_1024_\d\(100k`:            "rmf a=16 b=4 c2=1e5",
		`^Transit_Grid_2way_n2502_c(\d+)_`:      "tg side=50 cap=$1",
		`^Transit_Grid_1way_n2502_c(\d+)_`:      "tg_oneway side=50 cap=$1",
		`^Wash_Mesh_r(\d+)_co(\d+)_c(\d+)`:      "mesh rows=$1 cols=$2 cap=$3",
		`^Wash_RLG_Pool_r(\d+)_co(\d+)_c(\d+)`:  "rlg rows=$1 cols=$2 cap=$3",
		`^Wash_SqrMesh_s(\d+)_d(\d+)_c(\d+)`:    "sqmesh side=$1 deg=$2 cap=$3",
		`^Wash_Line_r(\d+)_co(\d+)_d(\d+)`:      "line rows=$1 cols=$2 deg=$3 term=2e8",
		`^Wash_ExpoLine_r(\d+)_co(\d+)_d(\d+)`:  "expline rows=$1 cols=$2 deg=$3",
		`^Wash_DExpoLine_r(\d+)_co(\d+)_d(\d+)`: "dexpline rows=$1 cols=$2 deg=$3",
	} {
		name, done := regexp.MustCompile(pattern), map[string]bool{}
		for _, row := range rows {
			match := name.FindString(row["Instances"])
			if match == "" || done[match] || len(done) == rowsPerFamily || flowtest.Number(t, row["feature_Size"]) > mostArcs && row["Source"] != "AC" {
				continue
			}
			done[match] = true
			samples := make([]sample, len(set.Columns))
			for seed := range uint64(seeds) {
				for i, value := range set.Compute(maxFlowInstance(t, name.ReplaceAllString(match, template), seed)) {
					samples[i] = append(samples[i], value)
				}
			}
			for i, column := range set.Columns {
				mean, variance := samples[i].meanAndVariance()
				want := flowtest.Number(t, row["feature_"+column])
				allowance := 1e-6 + 0.02*want
				if column == "Order" || column == "Size" {
					allowance = 1e-6
				}
				if !(math.Abs(mean-want) <= 6*math.Sqrt(variance)+allowance) {
					t.Errorf("%s: %s is %v, ours %.5g ± %.2g", row["Instances"], column, want, mean, math.Sqrt(variance))
				}
			}
		}
		if len(done) == 0 {
			t.Errorf("no row matches %s", pattern)
		}
	}
}
