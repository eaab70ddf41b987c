package publish

import (
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/tests/browser"
)

func TestReportInABrowser(t *testing.T) {
	tab := browser.Open(t)
	page := filepath.Join(reporttest.Written(t, Study(train(t, awkward()))), report.PageFile)
	tab.Do(chromedp.EmulateViewport(390, 800), chromedp.Navigate("file://"+page))
	for _, check := range []struct{ what, script, want string }{
		{"names stay text", `return [document.title.includes('for <i>study'), document.querySelectorAll('img[src=x], i').length]`, "true,0"},
		{"figures load", `return [...document.images].filter(image => image.naturalWidth > 0 && image.alt).length`, "9"},
		{"nothing is fetched", `return performance.getEntriesByType('resource').length`, "0"},
		{"links lead to sections", `return [...document.links].map(link => document.querySelector(link.hash + ' h2').textContent === link.textContent).includes(false)`, "false"},
		{"rows are as long as headers", `return [...document.querySelectorAll('table')].every(t => [...t.rows].every(row => row.cells.length === t.rows[0].cells.length))`, "true"},
		{"it fits a phone", `return document.documentElement.scrollWidth <= 390`, "true"},
	} {
		if got := tab.Evaluate(check.script); got != check.want {
			t.Errorf("%s: got %q, want %q", check.what, got, check.want)
		}
	}
}
