package solve

import (
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGenerateFromAnImageFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "picture.png")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	err = png.Encode(file, &image.Gray{Pix: []uint8{200, 150}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	err = Generate(&got, Recipe{Generator: "maxflow/segment", Settings: []string{"smooth=30"}, Image: path})
	if want := "p max 4 4\nn 1 s\nn 2 t\na 1 3 25\na 4 2 25\na 3 4 15\na 4 3 15\n"; err != nil || got.String() != want {
		t.Errorf("got %q, %v; want %q", got.String(), err, want)
	}
}
