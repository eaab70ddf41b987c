package aslib

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/solverfarm/solverfarm/results/userfile"
)

// A description holds what is read of description.txt.
type description struct {
	ID           string  `yaml:"scenario_id"`
	Measures     list    `yaml:"performance_measures"`
	Maximize     list    `yaml:"maximize"`
	Types        list    `yaml:"performance_type"`
	Cutoff       list    `yaml:"algorithm_cutoff_time"`
	Steps        stepMap `yaml:"feature_steps"`
	DefaultSteps list    `yaml:"default_steps"`
	Extras       extras  `yaml:",inline"`
}

// A stepMap is feature_steps. A scenario without steps has '?' or nothing there.
type stepMap map[string]stepKeys

func (m *stepMap) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	return node.Decode((*map[string]stepKeys)(m))
}

type stepKeys struct {
	Provides list `yaml:"provides"`
	Requires list `yaml:"requires,omitempty"`
}

// UnmarshalYAML also reads the earlier form, in which a step is just the list of its features.
func (k *stepKeys) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return node.Decode(&k.Provides)
	}
	type plain stepKeys
	return node.Decode((*plain)(k))
}

// extras are keys of description.txt that only this program writes.
type extras struct {
	FeatureSet     string   `yaml:"solverfarm_feature_set,omitempty"`
	FeatureVersion string   `yaml:"solverfarm_feature_version,omitempty"`
	Unchecked      []string `yaml:"solverfarm_unchecked,omitempty"`
}

// A list is a YAML list of words. Real scenarios also put a lone value, or an empty one, where a list belongs.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.SequenceNode {
		return node.Decode((*[]string)(l))
	}
	if value := strings.TrimSpace(node.Value); value != "" {
		*l = list{value}
	}
	return nil
}

// first returns "" for an empty list.
func (l list) first() string {
	if len(l) == 0 {
		return ""
	}
	return strings.TrimSpace(l[0])
}

func readDescription(f *userfile.Folder) (description, error) {
	var d description
	file, err := f.Open(descriptionFile)
	if err != nil {
		return d, err
	}
	defer file.Close()
	err = yaml.NewDecoder(userfile.Text(file)).Decode(&d)
	if err != nil && !errors.Is(err, io.EOF) {
		return d, userfile.Error(f.Path(descriptionFile), 0, err)
	}
	return d, nil
}
