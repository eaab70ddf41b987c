package csvfile

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRowsAreThoseOfEncodingCSV holds the rows that the Reader splits itself to the library's, with their lines.
func FuzzRowsAreThoseOfEncodingCSV(f *testing.F) {
	for _, rows := range []string{
		"1,2\n3,4", " x , y \r\n\r\n\n,\n\" z \",\r\n5,6\r", "\"a\nb\",\"c\r\nd\n\"\n1,2\n\n\"e\",f\n\n7,8\n", "1,2\n3,4\"\n5,6\n", "\u00a0a\r,b\r\r\n",
	} {
		f.Add(rows)
	}
	f.Fuzz(func(t *testing.T, rows string) {
		if !utf8.ValidString(rows) {
			t.Skip()
		}
		text := "a,b\n" + rows
		reader, err := NewReader(strings.NewReader(text), "t.csv", func([]string) bool { return true })
		if err != nil {
			t.Fatal(err)
		}
		reader.Untrimmed = []int{0}
		library := csv.NewReader(strings.NewReader(text))
		library.FieldsPerRecord, library.TrimLeadingSpace = -1, true
		_, _ = library.Read()
		for {
			want, wantedErr := library.Read()
			if wantedErr == nil {
				for i := 1; i < len(want); i++ {
					want[i] = strings.TrimSpace(want[i])
				}
			}
			if wantedErr == nil && isBlank(want) {
				continue
			}
			got, err := reader.next()
			for err == nil && isBlank(got) {
				got, err = reader.next()
			}
			if (err == nil) != (wantedErr == nil) {
				t.Fatalf("got the error %v, and not %v", err, wantedErr)
			}
			if err != nil {
				return
			}
			line, _ := library.FieldPos(0)
			if !slices.Equal(got, want) || reader.Line != line {
				t.Fatalf("got %q on line %d, and not %q on line %d", got, reader.Line, want, line)
			}
		}
	})
}
