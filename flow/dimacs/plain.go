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
	content, err := decompress(bufio.NewReader(file))
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return plainFile{content, file}, nil
}

type plainFile struct {
	io.ReadCloser
	file *os.File
}

func (f plainFile) Close() error { return errors.Join(f.ReadCloser.Close(), f.file.Close()) }
