package plain

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "",
		"größe\t≥ 5 µs \ufffd\n":  "größe\t≥ 5 µs \ufffd\n",
		"\x1b]0;title\a\x1b[2J.a": `\x1b]0;title\x07\x1b[2J.a`,
		"wrong\rok\b":             `wrong\x0dok\x08`,
		"\u009b2J\x9b2J\x7f":      `\u009b2J\x9b2J\u007f`,
		"a\u202etxt.exe":          `a\u202etxt.exe`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a\\\"\x1b\x7f\u009b\u202eé\r"))).Draw(t, "text")
		encoded, _ := json.Marshal(text)
		var decoded string
		err := json.Unmarshal([]byte(Text(string(encoded))), &decoded)
		if err != nil || decoded != text {
			t.Fatalf("got %q, %v; want %q", decoded, err, text)
		}
	})
}

func TestWritesMayEndAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SliceOf(rapid.SampledFrom([]byte("a\x1b\n\u009b\u202e≥😀")))).Draw(t, "pieces")
		var whole, got strings.Builder
		w := NewWriter(&got)
		for _, piece := range pieces {
			whole.Write(piece)
			_, _ = w.Write(piece)
		}
		_ = w.Flush()
		obeyed := func(r rune) bool { return unicode.IsControl(r) && r != '\n' }
		if got.String() != Text(whole.String()) || !utf8.ValidString(got.String()) || strings.ContainsFunc(got.String(), obeyed) {
			t.Fatalf("%q became %q", &whole, &got)
		}
	})
}
