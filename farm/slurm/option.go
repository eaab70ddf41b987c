package slurm

import (
	"strings"

	"github.com/solverfarm/solverfarm/internal/plain"
	"github.com/solverfarm/solverfarm/internal/usage"
)

// option is one sbatch option: a word, or a name and its value.
type option []string

// memoryOption stands for all that ask for memory.
var memoryOption = option{"--mem"}

func groupOptions(words []string) ([]option, error) {
	var options []option
	for i, word := range words {
		switch {
		case strings.HasPrefix(word, "-"):
			options = append(options, option{word})
		case i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "="):
			options[len(options)-1] = option{words[i-1], word}
		default:
			return nil, usage.Errorf("%q is not an sbatch option, such as --constraint=skylake", word)
		}
	}
	return options, nil
}

// replaces reports whether the two set the same thing. sbatch refuses some such pairs.
func (o option) replaces(other option) bool { return o.subject() == other.subject() }

func (o option) subject() string {
	name := optionName(o[0])
	switch name {
	case "--mem-per-cpu", "--mem-per-gpu":
		return "--mem"
	case "--threads-per-core", "--ntasks-per-core":
		return "--hint"
	}
	return name
}

// optionName leaves out the value of a word such as --array=0-9 or -a0-9.
func optionName(word string) string {
	if len(word) > 2 && word[0] == '-' && word[1] != '-' {
		return word[:2]
	}
	name, _, _ := strings.Cut(word, "=")
	return name
}

func joinQuoted(words []string, quote func(string) string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

// quoteForSbatch follows the rules of #SBATCH lines, where a backslash escapes inside any quotes.
func quoteForSbatch(word string) string {
	if plain.ShellWord(word) == word {
		return word
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(word) + `"`
}
