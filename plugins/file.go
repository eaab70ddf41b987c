package plugins

import (
	"io"
	"os"
)

// File is the instance of a problem that the plugin does not read itself: the path of a plain node-local file.
type File string

// WriteTo copies the file.
func (f File) WriteTo(w io.Writer) (int64, error) {
	file, err := os.Open(string(f))
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(w, file)
}
