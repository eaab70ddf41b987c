package dimacs

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Open opens an instance. The path is "-" for standard input, a file, or ARCHIVE:MEMBER for one
// of several instances in a tar archive. The contents, not the name, tell whether it is an archive
// and whether it is compressed with gzip, bzip2, xz or zstd.
func Open(path string) (*Reader, error) {
	if path == "-" {
		return Unpack(os.Stdin, "standard input", "")
	}
	if colon := strings.LastIndexByte(path, ':'); colon > 0 && !exists(path) && exists(path[:colon]) {
		return OpenMember(path[:colon], path[colon+1:])
	}
	return OpenMember(path, "")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// OpenMember is [Open] for a path that is taken literally. The member may be empty.
func OpenMember(path, member string) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &Error{File: path, Cause: errors.Unwrap(err)}
	}
	r, err := Unpack(file, path, member)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closers = append(r.closers, file)
	return r, nil
}

// Unpack is [OpenMember] for a stream, which it leaves open.
func Unpack(stream io.Reader, name, member string) (*Reader, error) {
	r, isArchive, err := unwrap(stream, name)
	if err != nil {
		return nil, err
	}
	switch {
	case isArchive:
		var inner *Reader
		inner, err = openMember(r, member)
		if err == nil {
			return inner, nil
		}
	case member != "":
		err = errors.New("a member is named, but this is no tar archive")
	default:
		return r, nil
	}
	r.Close()
	return nil, &Error{File: name, Cause: err}
}

// unwrap returns a Reader of the stream's uncompressed contents.
func unwrap(stream io.Reader, name string) (r *Reader, isArchive bool, err error) {
	file := regularFile(stream)
	packed := bufio.NewReaderSize(stream, firstBuffer)
	unpacker, err := decompress(packed)
	switch {
	case err != nil:
		return nil, false, &Error{File: name, Cause: err}
	case unpacker != nil:
		r = NewReader(unpacker, name)
		r.closers = []io.Closer{unpacker}
	default:
		r = NewReader(packed, name)
		if file != nil {
			r.file, r.size = file, file.Size()
		}
	}
	start, err := peek(r.raw, tarHeaderSize)
	if err != nil {
		r.Close()
		return nil, false, &Error{File: name, Cause: err}
	}
	return r, isTar(start), nil
}

// decompress returns nil if the stream is not compressed.
func decompress(r *bufio.Reader) (io.ReadCloser, error) {
	magic, err := peek(r, 6)
	switch {
	case err != nil:
		return nil, err
	case strings.HasPrefix(magic, "\x1f\x8b"):
		return gzip.NewReader(r)
	case strings.HasPrefix(magic, "BZh"):
		return io.NopCloser(bzip2.NewReader(r)), nil
	case magic == "\xfd7zXZ\x00":
		unpacker, err := xz.NewReader(&xzFooter{source: r})
		return io.NopCloser(unpacker), err
	case strings.HasPrefix(magic, "\x28\xb5\x2f\xfd"), strings.HasPrefix(magic, "\x50\x2a\x4d\x18"):
		unpacker, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return unpacker.IOReadCloser(), nil
	}
	return nil, nil
}

// xzFooter refuses a stream that ends without its footer. The xz package takes one that is cut off
// between two blocks for complete.
type xzFooter struct {
	source io.Reader
	last   [2]byte // but for the zeros that may pad a stream
}

func (x *xzFooter) Read(p []byte) (int, error) {
	n, err := x.source.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, c := range data[max(len(data)-2, 0):] {
		x.last = [2]byte{x.last[1], c}
	}
	if errors.Is(err, io.EOF) && string(x.last[:]) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// peek returns the next n bytes, or as many as there are.
func peek(r *bufio.Reader, n int) (string, error) {
	start, err := r.Peek(n)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return string(start), err
}

// regularFile returns what is left to read of a stream that is a regular file, and otherwise nil.
func regularFile(stream io.Reader) *io.SectionReader {
	file, ok := stream.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, start, info.Size()-start)
}
