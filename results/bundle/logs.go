package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/solverfarm/solverfarm/results/runlog"
)

// RunName names a line of runs.csv.
type RunName struct {
	Instance, Solver string
	// Run counts from 1.
	Run int
}

// LogPath returns the name of a run's log inside logs.zip. An instance's folders stay folders, but unpacking the
// archive can never write outside its own.
func (n RunName) LogPath() string {
	var parts []string
	for _, part := range append(strings.Split(n.Instance, "/"), n.Solver) {
		part = url.PathEscape(part)
		if strings.Trim(part, ".") == "" {
			part = "%" + part
		}
		parts = append(parts, part)
	}
	return fmt.Sprintf("%s/%d.log.zst", strings.Join(parts, "/"), n.Run)
}

// A LogWriter writes logs.zip.
type LogWriter struct{ archive *zip.Writer }

// NewLogWriter starts an archive of logs.
func NewLogWriter(w io.Writer) *LogWriter { return &LogWriter{zip.NewWriter(w)} }

// Add stores a log as it is, since it is compressed already.
func (w *LogWriter) Add(run RunName, log []byte) error {
	const firstOfJanuary1980 = 1<<5 | 1 // A fixed date makes every pull of the same runs give the same bytes.
	header := &zip.FileHeader{
		Name: run.LogPath(), Method: zip.Store, CRC32: crc32.ChecksumIEEE(log),
		CompressedSize64: uint64(len(log)), UncompressedSize64: uint64(len(log)), ModifiedDate: firstOfJanuary1980, //nolint:staticcheck // CreateRaw reads only this field.
	}
	header.SetMode(0o644)
	entry, err := w.archive.CreateRaw(header)
	if err != nil {
		return err
	}
	_, err = entry.Write(log)
	return err
}

// Close completes the archive.
func (w *LogWriter) Close() error { return w.archive.Close() }

// Logs are a bundle's logs.
type Logs struct {
	file    *os.File
	entries map[string]*zip.File
}

// OpenLogs opens logs.zip. A bundle of format 1 has no logs.
func (r *Reader) OpenLogs() (*Logs, error) {
	logs := &Logs{entries: map[string]*zip.File{}}
	if !r.Has(LogsFile) {
		return logs, nil
	}
	var err error
	logs.file, err = r.openLogsFile()
	if err != nil {
		return nil, err
	}
	info, err := logs.file.Stat()
	if err != nil {
		return nil, errors.Join(err, logs.Close())
	}
	archive, err := zip.NewReader(logs.file, info.Size())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.Path(LogsFile), err), logs.Close())
	}
	for _, entry := range archive.File {
		logs.entries[entry.Name] = entry
	}
	return logs, nil
}

// openLogsFile copies the logs of a zipped bundle to a temporary file, since they are read out of order.
func (r *Reader) openLogsFile() (*os.File, error) {
	content, err := r.FS.Open(LogsFile)
	if err != nil {
		return nil, err
	}
	if file, isFile := content.(*os.File); isFile {
		return file, nil
	}
	defer content.Close()
	file, err := os.CreateTemp("", "solverfarm-logs")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // It lasts until it is closed.
	if _, err := io.Copy(file, content); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Read returns a run's log as package runlog decodes it, or nil if the bundle lacks it.
func (l *Logs) Read(run RunName) ([]byte, error) {
	entry := l.entries[run.LogPath()]
	if entry == nil {
		return nil, nil
	}
	if entry.UncompressedSize64 > 2*runlog.MaxBytes {
		return nil, fmt.Errorf("the log %s is larger than any that solverfarm writes", entry.Name)
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// Close releases the archive.
func (l *Logs) Close() error {
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}
