package publish

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/analysis/compare"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/results/runlog"
	"github.com/solverfarm/solverfarm/results/table/runs"
	"github.com/solverfarm/solverfarm/tests/browser"
)

// helpers drive the table as a reader's hand would.
const helpers = `
	const $ = id => document.getElementById('browser-' + id), frame = () => new Promise(requestAnimationFrame);
	const until = async found => { while (!found()) await frame(); return found(); };
	const set = async (id, value) => {
		$(id).value = value;
		$(id).dispatchEvent(new Event(id === 'search' ? 'input' : 'change'));
		await frame();
		await frame();
	};
	const chart = id => Chart.getChart($(id));
	await until(() => $('count').textContent);
`

// addLog gives the run that crashed a log in a bundle.
func addLog(t *testing.T, set *runs.Set, text string) {
	dir := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(dir, bundle.ManifestFile), []byte(`{"format": 2, "measure": "time"}`), 0o600))
	file := testenv.Sure(os.Create(filepath.Join(dir, bundle.LogsFile)))
	logs := bundle.NewLogWriter(file)
	log := &runlog.Log{Stderr: runlog.Output{Text: []byte(text), Marks: []runlog.Mark{{End: len(text)}}}}
	testenv.Must(t, errors.Join(logs.Add(bundle.RunName{Instance: "it's", Solver: "last", Run: 1}, log.Encode()), logs.Close(), file.Close()))
	set.Origins, set.Solvers[3].Column = []runs.Origin{{Bundle: dir, Instance: "it's"}}, "last"
	set.Runs[7*4+3].Origin = 0
}

func TestReportInABrowser(t *testing.T) {
	set := fullSet(360)
	addLog(t, set, awkwardNames[0]+" out of cheese\n")
	tab := browser.Open(t)
	tab.Do(chromedp.Navigate("file://" + filepath.Join(reporttest.Written(t, Report(set, compare.DefaultShift)), report.PageFile)))
	for _, check := range []struct{ what, script, want string }{
		{"it opens with a picture and a table", `
			return [...document.querySelectorAll('.opening img, .opening table, .lead')].map(part => part.getBoundingClientRect().top < innerHeight)`, "true,true,true"},
		{"figures load", `return [...document.images].every(image => image.naturalWidth > 0) + ' ' + document.images.length`, "true 7"},
		{"nothing is fetched", `return performance.getEntriesByType('resource').length`, "0"},
		{"all rows are counted", `return $('count').textContent + ' ' + chart('solved').data.datasets[0].data.at(-1).y`, "1 to 20 of 360 instances 360"},
		{"the plots follow the filter", `
			await set('search', '=1+1');
			const seen = [$('count').textContent, chart('solved').data.datasets[0].data.at(-1).y, chart('scatter').data.datasets[0].data.length];
			await set('search', 'no such name');
			seen.push($('count').textContent);
			await set('search', '');
			return seen.join('; ')`, "1 to 20 of 90 instances, filtered from 360; 90; 90; No instances, filtered from 360"},
		{"a heading sorts, with the unsolved last", `
			const heading = [...$('table').querySelectorAll('button')].at(-1), first = () => $('table').querySelector('.instance').lastChild.textContent;
			heading.click();
			const least = first();
			heading.click();
			return (least < 0.1) + ' ' + first()`, "true crash"},
		{"a point leads to its row", `
			const scatter = chart('scatter'), point = scatter.getDatasetMeta(1).data[5], box = $('scatter').getBoundingClientRect();
			$('scatter').dispatchEvent(new MouseEvent('click', {clientX: box.x + point.x, clientY: box.y + point.y, bubbles: true}));
			const row = await until(() => $('table').querySelector('[aria-expanded=true]')), shown = scatter.data.datasets[1].data[5];
			await until(() => $('table').querySelector('.runs table'));
			return (Math.abs(row.children[2].textContent / shown.x - 1) < 0.2) + ' ' + $('table').querySelectorAll('.runs table tbody tr').length`, "true 4"},
		{"a row leads to its log", `
			await set('kind', 'failed');
			$('table').querySelector('.instance').click();
			(await until(() => $('table').querySelector('.runs button'))).click();
			return /'it'\\''s' last --run 1\n.*<img .* out of cheese/.test($('table').querySelector('pre').textContent)`, "true"},
		{"names stay text", `return document.title.length + ' ' + document.querySelectorAll('img[src=x]').length`, fmt.Sprint(len(awkwardNames[0]), " 0")},
	} {
		if got := tab.Evaluate(helpers + check.script); got != check.want {
			t.Errorf("%s: got %q, want %q", check.what, got, check.want)
		}
	}
}
