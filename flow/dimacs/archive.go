package dimacs

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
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

// openMember finds the instance whose name or base name is wanted, or the only one if that is empty.
func openMember(stream io.Reader, wanted string) (io.Reader, error) {
	m := &member{stream: stream, archive: tar.NewReader(stream), wanted: wanted}
	var err error
	switch m.name, err = m.nextMatch(); {
	case !errors.Is(err, io.EOF):
		return m, err
	case wanted == "":
		return nil, errors.New("the archive holds no .max, .min, .asn or .bbk file")
	}
	return nil, fmt.Errorf("the archive has no member %q; its instances are %q", wanted, m.others)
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
		case m.wanted == "" && instance, path.Clean(m.wanted) == name, m.wanted == base:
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
		if _, failure := io.Copy(io.Discard, m.stream); failure != nil {
			return failure
		}
	}
	return err
}
