package dimacs

import (
	"bufio"
	"errors"
	"io"
	"os"
)

// OpenPlain opens a file of any format, and decompresses it as [Open] would.
func OpenPlain(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(file)
	content, err := decompress(buffered)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	} else if content == nil {
		content = io.NopCloser(buffered)
	}
	return plainFile{content, file}, nil
}

type plainFile struct {
	io.ReadCloser
	file *os.File
}

func (f plainFile) Close() error { return errors.Join(f.ReadCloser.Close(), f.file.Close()) }
