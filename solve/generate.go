package solve

import (
	"fmt"
	"image"
	_ "image/gif" // Each of these registers its format with package image.
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/solverfarm/solverfarm/flow"
	"github.com/solverfarm/solverfarm/internal/usage"
	"github.com/solverfarm/solverfarm/plugins"
	"github.com/solverfarm/solverfarm/plugins/builtin"
)

const (
	imageGenerator = "maxflow/segment"
	maxImagePixels = 100_000_000
)

// Recipe names an instance.
type Recipe struct {
	// Generator is PROBLEM/GENERATOR, and each setting NAME=NUMBER.
	Generator string
	Settings  []string
	Seed      uint64
	// Image is the path of a picture to segment in place of a synthetic one, or empty.
	Image string
}

// Generate writes the instance, byte for byte as a worker hashes it.
func Generate(w io.Writer, recipe Recipe) error {
	generator, err := recipe.generator()
	if err != nil {
		return err
	}
	values, err := parseSettings(generator.Parameters, recipe.Settings)
	if err != nil {
		return fmt.Errorf("%s: %w", generator.Name, err)
	}
	instance, err := generator.Generate(values, recipe.Seed)
	if err != nil {
		return usage.Mark(err)
	}
	return buffered(w, func(w io.Writer) error {
		_, err := instance.WriteTo(w)
		return err
	})
}

func (r Recipe) generator() (plugins.Generator, error) {
	if r.Image != "" && r.Generator != imageGenerator {
		return plugins.Generator{}, usage.Errorf("only %s takes an image", imageGenerator)
	}
	if r.Image != "" {
		img, err := readImage(r.Image)
		if err != nil {
			return plugins.Generator{}, usage.Errorf("reading %s as a PNG, JPEG or GIF image: %w", r.Image, err)
		}
		return builtin.SegmentImage(img), nil
	}
	var known []string
	for _, problem := range builtin.Plugin().Problems {
		for _, generator := range problem.Generators {
			name := problem.Name + "/" + generator.Name
			if name == r.Generator {
				return generator, nil
			}
			known = append(known, name)
		}
	}
	if i := slices.IndexFunc(known, func(name string) bool { return strings.HasSuffix(name, "/"+r.Generator) }); i >= 0 {
		return plugins.Generator{}, usage.Errorf("name the problem too, as in %q", known[i])
	}
	return plugins.Generator{}, usage.Unknown("generator", r.Generator, known)
}

func readImage(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	config, _, err := image.DecodeConfig(file)
	if err != nil {
		return nil, err
	}
	if int64(config.Width)*int64(config.Height) > maxImagePixels {
		return nil, fmt.Errorf("%d×%d is more than %d pixels", config.Width, config.Height, maxImagePixels)
	}
	// A pixel becomes a node, and takes up to 8 bytes, or 24 in a progressive JPEG.
	err = flow.Footprint{PerNode: 24}.Check(config.Width*config.Height, 0)
	if err != nil {
		return nil, err
	}
	_, err = file.Seek(0, io.SeekStart)
	if err != nil {
		return nil, err
	}
	img, _, err := image.Decode(file)
	return img, err
}

// parseSettings returns a value for each parameter, in order.
func parseSettings(parameters []plugins.Parameter, settings []string) ([]float64, error) {
	var names []string
	for _, parameter := range parameters {
		names = append(names, parameter.Name)
	}
	given := map[string]float64{}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseFloat(text, 64)
		_, repeated := given[name]
		switch {
		case err != nil:
			return nil, usage.Errorf("%q is not of the form NAME=NUMBER", setting)
		case name == "seed":
			return nil, usage.Errorf("the seed is no parameter: use --seed %s", text)
		case !slices.Contains(names, name):
			return nil, usage.Unknown("parameter", name, names)
		case repeated:
			return nil, usage.Errorf("%s is given twice", name)
		}
		given[name] = value
	}
	values := make([]float64, len(parameters))
	for i, parameter := range parameters {
		value, ok := given[parameter.Name]
		if !ok && parameter.Default == nil {
			return nil, usage.Errorf("parameter %s (%s) is missing", parameter.Name, parameter.Summary)
		} else if !ok {
			value = *parameter.Default
		}
		values[i] = value
	}
	return values, nil
}
