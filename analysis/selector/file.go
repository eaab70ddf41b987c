package selector

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/solverfarm/solverfarm/analysis/learn"
	"github.com/solverfarm/solverfarm/internal/usage"
)

const (
	// ModelFile is the model's name in the folder that train writes.
	ModelFile = "model"
	// FormatVersion rises when an older program could no longer read a model rightly.
	FormatVersion = 2

	// A file is this line, with the format and the SHA-256 of the rest, and then a Model in gob, compressed with zstd.
	header = "solverfarm model %d %x\n"
	// maxModelBytes is far above the largest forest on the largest table.
	maxModelBytes = 8 << 30
)

// registerClassifiers fixes the names under which files store the classifiers.
var registerClassifiers = sync.OnceFunc(func() {
	gob.RegisterName("neighbours", &learn.Neighbours{})
	gob.RegisterName("machines", &learn.Machines{})
	gob.RegisterName("network", &learn.Network{})
	gob.RegisterName("members", &learn.Members{})
	gob.RegisterName("ensemble", &learn.Ensemble{})
})

// Write writes the model's file.
func (m *Model) Write(w io.Writer) error {
	registerClassifiers()
	var body bytes.Buffer
	packer, err := zstd.NewWriter(&body)
	if err != nil {
		return err
	}
	stored := *m
	if m.Scheduler != nil {
		stored.Classifier = nil // decode makes it again from the scheduler, which is far smaller.
	}
	if err := errors.Join(gob.NewEncoder(packer).Encode(&stored), packer.Close()); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, header, FormatVersion, sha256.Sum256(body.Bytes())); err != nil {
		return err
	}
	_, err = body.WriteTo(w)
	return err
}

// Load reads a model's file, or the one in a folder that train wrote.
func Load(path string) (*Model, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, ModelFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	m, err := Read(file)
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model, and refuses one that is damaged.
func Read(r io.Reader) (*Model, error) {
	const longestHeader = 100
	var format int
	var sum []byte
	fields, err := fmt.Fscanf(io.LimitReader(r, longestHeader), header, &format, &sum)
	switch {
	case fields == 0:
		return nil, errors.New("this is not a model that 'solverfarm train' wrote")
	case format > FormatVersion:
		return nil, fmt.Errorf("the model has format %d, and this program reads up to %d: use a newer solverfarm", format, FormatVersion)
	case err != nil || format < 1:
		return nil, errors.New("the model is damaged: its first line cannot be read")
	}
	body, err := io.ReadAll(io.LimitReader(r, maxModelBytes))
	if err != nil {
		return nil, err
	}
	if actual := sha256.Sum256(body); !bytes.Equal(sum, actual[:]) {
		return nil, errors.New("the model is damaged: its checksum does not match")
	}
	m, err := decode(body)
	if err != nil {
		return nil, fmt.Errorf("the model is damaged: %w", err)
	}
	return m, nil
}

func decode(body []byte) (*Model, error) {
	registerClassifiers()
	unpacker, err := zstd.NewReader(bytes.NewReader(body), zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer unpacker.Close()
	var m Model
	if err := gob.NewDecoder(io.LimitReader(unpacker, maxModelBytes)).Decode(&m); err != nil {
		return nil, err
	}
	if err := m.check(); err != nil {
		return nil, err
	}
	if m.Scheduler != nil {
		m.Classifier = m.Scheduler.lonePicker()
	}
	return &m, nil
}
