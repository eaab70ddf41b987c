package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/analysis/plane"
	"github.com/solverfarm/solverfarm/internal/usage"
)

func writeFolder(dir, command string, names ...string) error {
	folder, err := OpenFolder(dir, command)
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, name := range names {
		err = errors.Join(err, folder.Write(name, JSON(command, "")))
	}
	return errors.Join(err, folder.Commit())
}

func TestFolderKeepsOthersFiles(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "mine"), []byte("mine"), 0o600), writeFolder(dir, "isa", "a", "stale"), writeFolder(dir, "isa", "a", "b")); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{writeFolder(dir, "isa", "c", "mine"), writeFolder(dir, "project", "c")} {
		if !usage.Is(err) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
	got := map[string]string{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		got[entry.Name()] = strings.TrimSpace(string(data))
	}
	if delete(got, listFile); !maps.Equal(got, map[string]string{"mine": "mine", "a": `"isa"`, "b": `"isa"`}) {
		t.Errorf("the folder holds %v", got)
	}
}

func TestFileStems(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOf(rapid.OneOf(rapid.StringMatching(`[aA_/2.\\]{0,3}`), rapid.String())).Draw(t, "names")
		seen := map[string]bool{}
		for _, stem := range FileStems(names) {
			if seen[strings.ToLower(stem)] || strings.ContainsAny(stem, "/\\:\x00\n") || len(stem) > 130 {
				t.Fatalf("unsafe or repeated: %q", stem)
			}
			seen[strings.ToLower(stem)] = true
		}
	})
}

func TestFiguresInEveryFormat(t *testing.T) {
	const name = "<b>&\x01 θ 名"
	points := []plane.Point{{0, 0}, {1, 0}, {0, 1}}
	layer := Continuous(name, []float64{1, 1, math.NaN()}, ScaleOf([]float64{1}), name)
	for _, figure := range []Figure{
		Scatter{Points: points, Frame: points, Layer: layer.With(name, Outline{Name: name, Region: plane.Region{points}}, Outline{})},
		Scatter{Points: points[:1], Frame: points[:1], Layer: Categorical("", []Category{{name, StyleOf(1)}}, 1, func(int) int { return 0 })},
		Chart{Title: name, LogX: true, Lines: []Line{{Name: name, X: []float64{1, 2}, Y: []float64{5, 5}}}},
		Bars{Title: name, Low: -1, High: 1, Legend: []Category{{Name: name}}, Bars: slices.Repeat([]Bar{{name, name, []Part{{-5, Sky, name}}, &[2]float64{-9, 0}}, {}}, 9)},
	} {
		written := map[Format]*bytes.Buffer{PNG: {}, PDF: {}, SVG: {}}
		for format, data := range written {
			if err := WriteFigure(data, figure, format); err != nil || format != PNG && strings.Contains(data.String(), " NaN") {
				t.Fatalf("%s: %v, or NaN", format, err)
			}
		}
		if config, err := png.DecodeConfig(written[PNG]); err != nil || config.Height != int(math.Round(figure.size().Y.Dots(300))) {
			t.Errorf("PNG: %+v, %v", config, err)
		}
		if !strings.HasPrefix(written[PDF].String(), "%PDF") {
			t.Error("not a PDF")
		}
		for decoder := xml.NewDecoder(written[SVG]); ; {
			if _, err := decoder.Token(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("SVG: %v", err)
			}
		}
	}
}

func TestPointsAreDrawnWhereTheyLie(t *testing.T) {
	points := []plane.Point{{-1, 6}, {1, -6}}
	layer := Categorical("", []Category{{Style: StyleOf(0)}, {Style: StyleOf(1)}}, 2, func(i int) int { return i })
	var data bytes.Buffer
	if err := WriteFigure(&data, Scatter{Points: points, Frame: points, Layer: layer}, PNG); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&data)
	if err != nil {
		t.Fatal(err)
	}
	found := map[Colour]plane.Point{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			found[Colour(r>>8<<16|g>>8<<8|b>>8)] = plane.Point{float64(x), float64(y)}
		}
	}
	right, down := found[Orange][0]-found[Blue][0], found[Orange][1]-found[Blue][1]
	if right < 300 || math.Abs(down/right-2) > 0.1 {
		t.Errorf("the second point is %g pixels right and %g down, want a ratio of 6/mostStretch", right, down)
	}
}

func TestBarsAreAsLongAsTheirValues(t *testing.T) {
	var data bytes.Buffer
	bars := Bars{Low: -100, High: 100, Bars: []Bar{
		{Parts: []Part{{Value: 20, Colour: Blue}, {Value: 80, Colour: Orange}}}, {Parts: []Part{{Value: -5000, Colour: Green}}},
	}}
	if err := WriteFigure(&data, bars, PNG); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&data)
	if err != nil {
		t.Fatal(err)
	}
	areas := map[Colour]float64{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			areas[Colour(r>>8<<16|g>>8<<8|b>>8)]++
		}
	}
	for colour, want := range map[Colour]float64{Blue: 0.2, Orange: 0.8} {
		if got := areas[colour] / areas[Green]; !(math.Abs(got-want) < 0.03) {
			t.Errorf("%06x covers %g of a bar that is cut off at the axis's end, want %g", colour, got, want)
		}
	}
}

func TestPercentKeepsSomeApartFromNoneAndAll(t *testing.T) {
	for share, want := range map[float64]string{0: "0.0%", 1e-5: "<0.1%", 0.5: "50.0%", 0.99999: ">99.9%", 1: "100.0%", -0.5: "−50.0%", -25: "−2,500%"} {
		if got := Percent(share); got != want {
			t.Errorf("%g: got %s, want %s", share, got, want)
		}
	}
}
