//go:build linux

package dashboard_test

import (
	"archive/zip"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/results/bundle"
	"github.com/solverfarm/solverfarm/tests/browser"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of the page")

type tab struct {
	browser.Tab
	t *testing.T
}

func (b tab) evaluate(expression string) string { return b.Evaluate("return " + expression) }

func (b tab) awaitText(selector, want string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		text := b.evaluate(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))
		if strings.Contains(text, want) {
			return
		} else if time.Now().After(deadline) {
			b.t.Fatalf("%s never showed %q, only:\n%s", selector, want, text)
		}
	}
}

func (b tab) photograph(name string) {
	if *screenshots != "" {
		must(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), b.Screenshot(), 0o644))
	}
}

func testBrowser(t *testing.T, f *farm) {
	b := tab{browser.Open(t), t}
	stop := f.startCoordinator("127.0.0.1:0")
	page := "http://" + f.link.Host + "/"
	b.Do(chromedp.Navigate(page))
	b.awaitText("body", "This page needs its token")
	b.photograph("locked")

	b.evaluate(fmt.Sprintf("location.href = %q", f.link))
	b.awaitText("#sweeps", "None yet")
	if address, cookies := b.evaluate("location.href"), b.evaluate("document.cookie"); address != page || cookies != "" {
		t.Errorf("the token lingers in %q or %q", address, cookies)
	}
	b.photograph("empty")

	f.measure()
	b.awaitText(`[data-sweep="clean"]`, "100%")
	b.awaitText(`[data-sweep="huge"]`, "1 waiting: they need up to 64 GiB of memory")
	b.awaitText("#workers", "1 connected")
	b.awaitText("#failures h3", markup+".txt")
	b.awaitText("#failures pre", "</pre>"+markup)
	expectLogs(b)
	if images := b.evaluate("document.images.length"); images != "0" {
		t.Errorf("the solver's text became %s images", images)
	}

	b.evaluate(`getSelection().selectAllChildren(document.querySelector("#failures pre"))`)
	long := "problem = 'maxflow'\nsolvers = ['hipr']\n[[instances]]\ngenerator = 'rmf'\nrepetitions = 20000\nparams = {a = 16, b = 16, c1 = 1, c2 = 1000}\n"
	must(t, os.WriteFile(filepath.Join(f.dir, "long.toml"), []byte(long), 0o600))
	f.run(0, "submit", "long.toml")
	b.awaitText(`[data-sweep="long"] td:nth-last-child(2)`, " ") // A time left, with its unit.
	expectText(t, b.evaluate("getSelection()"), markup)
	b.photograph("busy")
	f.run(0, "cancel", "long")

	expectDownload(t, b, "flawed")
	b.Do(chromedp.Reload(), chromedp.EmulateViewport(420, 800))
	b.awaitText(`[data-sweep="long"]`, "cancelled")
	b.photograph("narrow")
	b.Do(chromedp.EmulateViewport(1280, 900))

	stop()
	b.awaitText("#connection", "does not answer")
	b.Do(chromedp.Click(chromedp.CSS(`[data-bundle="clean"]`)))
	b.awaitText("#download", "could not be downloaded")
	b.photograph("stale")
	f.startCoordinator(f.link.Host)
	b.awaitText("#connection", "Locked")
	b.evaluate(fmt.Sprintf("location.href = %q", f.link))
	b.awaitText("#connection", "Live")
}

func expectLogs(b tab) {
	click := func(selector string) { b.Do(chromedp.Click(chromedp.CSS(selector))) }
	click("#failures button")
	b.awaitText("#logs pre", "err  </pre>"+markup)
	b.photograph("log")
	if elements := b.evaluate(`document.querySelector("#logs pre").childElementCount`); elements != "0" {
		b.t.Errorf("the log became %s elements", elements)
	}
	click("#close-logs")

	click(`#sweeps [data-logs="clean"]`)
	b.evaluate(`document.querySelector("[name=instance]").value = "good.txt"`)
	b.evaluate(`document.querySelector("[name=solver]").value = "mine"`)
	click("#logs form button")
	b.awaitText("#logs pre", "out  answer 1")
	click("#close-logs")
}

func expectDownload(t *testing.T, b tab, sweep string) {
	dir := t.TempDir()
	b.awaitText(`[data-sweep="long"]`, "cancelled") // The rows have settled.
	b.DownloadTo(dir)
	b.Do(chromedp.Click(chromedp.CSS(`[data-bundle="` + sweep + `"]`)))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		archive, err := zip.OpenReader(filepath.Join(dir, sweep+".zip"))
		if err == nil {
			runs, err := fs.ReadFile(archive, bundle.RunsFile)
			must(t, err, archive.Close())
			expectText(t, string(runs), "good.txt,mine,1,ok", markup+".txt,mine,1,crash")
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
