package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// latexRows fit on one page. A tabular cannot break, so a longer table is written as several.
const latexRows = 40

// WriteLaTeX writes the table for \input. It needs the package booktabs and no other, and is pure ASCII.
func (t Table) WriteLaTeX(w io.Writer) error {
	out := bufio.NewWriter(w)
	alignment := []byte(strings.Repeat("r", len(t.Header)))
	for c := range alignment {
		if t.isWords(c) {
			alignment[c] = 'l'
		}
	}
	writeRow := func(cells []Cell) {
		texts := make([]string, len(cells))
		for c, cell := range cells {
			texts[c] = latexText(cell.Text)
			if cell.Strong {
				texts[c] = `\textbf{` + texts[c] + "}"
			}
		}
		fmt.Fprintln(out, strings.Join(texts, " & "), `\\`)
	}
	fmt.Fprintf(out, "%% %s. Needs \\usepackage{booktabs}.\n", latexText(t.Caption))
	const end = "\\bottomrule\n\\end{tabular}\n"
	begin := func() {
		fmt.Fprintf(out, "\\begin{tabular}{%s}\n\\toprule\n", alignment)
		writeRow(Cells(t.Header...))
		fmt.Fprintln(out, `\midrule`)
	}
	begin()
	written := 0
	for row := range t.allRows() {
		if written > 0 && written%latexRows == 0 {
			fmt.Fprint(out, end, "\\par\\medskip\n")
			begin()
		}
		writeRow(row)
		written++
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

// latexSymbols also covers what would be read as an argument of \\ or of a rule at the start of a row, and what the
// default font would join into a dash or show as another sign.
var latexSymbols = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `$<$`, '>': `$>$`, '|': `$|$`, '"': `\texttt{\char34}`,
	'`': `\texttt{\char18}`, '[': `{[}`, ']': `{]}`, '*': `{*}`, '-': `-{}`,
	'–': `--`, '—': `---`, '−': `$-$`, '…': `\dots{}`, '≥': `$\geq$`, '≤': `$\leq$`, '×': `$\times$`, '±': `$\pm$`, '∞': `$\infty$`,
	'ß': `\ss{}`, 'ø': `\o{}`, 'Ø': `\O{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'ł': `\l{}`, 'Ł': `\L{}`,
	'α': `$\alpha$`, 'β': `$\beta$`, 'γ': `$\gamma$`, 'δ': `$\delta$`, 'ε': `$\varepsilon$`, 'θ': `$\theta$`, 'λ': `$\lambda$`,
	'µ': `$\mu$`, 'μ': `$\mu$`, 'π': `$\pi$`, 'ρ': `$\rho$`, 'σ': `$\sigma$`, 'τ': `$\tau$`, 'ω': `$\omega$`, 'Δ': `$\Delta$`,
}

// latexAccents has the command for each combining mark.
var latexAccents = map[rune]string{
	0x300: "\\`", 0x301: `\'`, 0x302: `\^`, 0x303: `\~`, 0x308: `\"`, 0x30a: `\r`, 0x30b: `\H`, 0x30c: `\v`, 0x327: `\c`,
}

// latexText writes a letter that the default fonts lack as its code, as in [U+540D].
func latexText(text string) string {
	isPlain := func(r rune) bool {
		return r == '.' || r == ',' || r == ' ' || r <= unicode.MaxASCII && (unicode.IsDigit(r) || unicode.IsLetter(r))
	}
	if !strings.ContainsFunc(text, func(r rune) bool { return !isPlain(r) }) {
		return text
	}
	var escaped strings.Builder
	for _, r := range norm.NFC.String(oneLine(text)) {
		switch {
		case isPlain(r):
			escaped.WriteRune(r)
		case latexSymbols[r] != "":
			escaped.WriteString(latexSymbols[r])
		case r <= unicode.MaxASCII:
			escaped.WriteRune(r)
		default:
			escaped.WriteString(latexAccented(r))
		}
	}
	return escaped.String()
}

func latexAccented(letter rune) string {
	parts := []rune(norm.NFD.String(string(letter)))
	if len(parts) == 2 && parts[0] <= unicode.MaxASCII && latexAccents[parts[1]] != "" {
		return fmt.Sprintf("%s{%c}", latexAccents[parts[1]], parts[0])
	}
	return fmt.Sprintf("{[}%U{]}", letter)
}
