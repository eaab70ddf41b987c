package dimacs

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

const tarHeaderSize = 512

func isTar(start string) bool {
	return len(start) == tarHeaderSize && (start[257:263] == "ustar\x00" || start[257:265] == "ustar  \x00")
}

// member reads one instance in a tar archive. It reports the end only after a look at the rest,
// which verifies the compressor's checksum and shows that no other instance could be meant.
type member struct {
	stream       io.Reader
	archive      *tar.Reader
	wanted, name string
	others       []string
	end          error
}

// openMember finds the instance of the wanted name, or the only one if that is empty.
func openMember(archive *Reader, wanted string) (*Reader, error) {
	m := newMember(archive, wanted)
	var err error
	m.name, err = m.nextMatch()
	switch {
	case err == nil:
		r := NewReader(m, archive.name+":"+m.name)
		r.closers = archive.closers
		return r, nil
	case !errors.Is(err, io.EOF):
		return nil, err
	case wanted == "":
		return nil, errors.New("the archive holds no .max, .min, .asn or .bbk file")
	}
	return nil, fmt.Errorf("the archive has no member %q; its instances are %q", wanted, m.others)
}

func newMember(archive *Reader, wanted string) *member {
	return &member{stream: archive.raw, archive: tar.NewReader(archive.raw), wanted: wanted}
}

// Member is an instance in a file. Its name is empty unless the file is an archive.
type Member struct {
	Name   string
	Header Header
}

// Members lists the instances in a file. In an archive, one that is malformed has a zero Header.
func Members(path string) ([]Member, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	r, isArchive, err := unwrap(file, path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if !isArchive {
		header, err := r.Header()
		return []Member{{Header: header}}, err
	}
	var members []Member
	for m := newMember(r, ""); ; {
		name, err := m.nextMatch()
		if errors.Is(err, io.EOF) {
			return members, nil
		} else if err != nil {
			return nil, &Error{File: path, Cause: err}
		}
		header, _ := NewReader(m.archive, name).Header()
		members = append(members, Member{Name: name, Header: header})
	}
}

func (m *member) nextMatch() (string, error) {
	for {
		header, err := m.archive.Next()
		if err != nil {
			return "", err
		}
		name := path.Clean(header.Name)
		base := path.Base(name)
		instance := !strings.HasPrefix(base, ".") &&
			slices.Contains([]string{".max", ".min", ".asn", ".bbk"}, strings.ToLower(path.Ext(base)))
		switch {
		case header.Typeflag != tar.TypeReg:
		case m.wanted == "" && instance, path.Clean(m.wanted) == name:
			return name, nil
		case instance:
			m.others = append(m.others, name)
		}
	}
}

func (m *member) Read(p []byte) (int, error) {
	if m.end != nil {
		return 0, m.end
	}
	n, err := m.archive.Read(p)
	if errors.Is(err, io.EOF) {
		m.end = m.finish()
		return n, m.end
	}
	return n, err
}

func (m *member) finish() error {
	other, err := m.nextMatch()
	if err == nil {
		return fmt.Errorf("the archive holds several instances, such as %q and %q: name one as ARCHIVE:MEMBER, or unpack it", m.name, other)
	}
	if errors.Is(err, io.EOF) {
		_, failure := io.Copy(io.Discard, m.stream)
		if failure != nil {
			return failure
		}
	}
	return err
}
