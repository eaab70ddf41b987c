package hide_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/solverfarm/solverfarm/internal/hide"
)

func TestSwitchesStayAndSecretsGo(t *testing.T) {
	secrets := hide.NewSecrets([][]byte{[]byte("on"), []byte("4096"), []byte("hunter2"), []byte("12345678"), []byte("first line\nsecond line\n")})
	got := secrets.InText("on 4096 hunter2 12345678 second line")
	if want := "on 4096 ******* ******** ***********"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoPieceOfASecretIsLeftInAnExcerpt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[ab]{8,20}`).Draw(t, "secret")
		cut := rapid.IntRange(0, len(secret)-8).Draw(t, "cut")
		text := secret[cut:] + rapid.StringMatching(`[ab ]{0,20}`).Draw(t, "between") + secret
		got := hide.NewSecrets([][]byte{[]byte(secret)}).InExcerpt(text)
		if len(got) != len(text) {
			t.Fatalf("%q became %q", text, got)
		}
		for start := range len(secret) - 7 {
			if strings.Contains(got, secret[start:start+8]) {
				t.Fatalf("%q still shows part of %q", got, secret)
			}
		}
	})
}
