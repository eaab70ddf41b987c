//go:build linux

package dashboard_test

import (
	"archive/zip"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/internal/testenv"
	"github.com/solverfarm/solverfarm/results"
)

var screenshots = flag.String("screenshots", "", "a `folder` for pictures of the page")

type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T) tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium")),
		chromedp.NoSandbox, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return tab{t, ctx}
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func (b tab) evaluate(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	must(b.t, err)
	return text
}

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
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

func testBrowser(t *testing.T, f *farm) {
	b := openTab(t)
	stop := f.startCoordinator("127.0.0.1:0")
	page := "http://" + f.link.Host + "/"
	b.do(chromedp.Navigate(page))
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
	b.do(chromedp.Reload(), chromedp.EmulateViewport(420, 800))
	b.awaitText(`[data-sweep="long"]`, "cancelled")
	b.photograph("narrow")
	b.do(chromedp.EmulateViewport(1280, 900))

	stop()
	b.awaitText("#connection", "does not answer")
	b.do(chromedp.Click(chromedp.CSS(`[data-bundle="clean"]`)))
	b.awaitText("#download", "could not be downloaded")
	b.photograph("stale")
	f.startCoordinator(f.link.Host)
	b.awaitText("#connection", "Live")
}

func expectDownload(t *testing.T, b tab, sweep string) {
	dir := t.TempDir()
	b.awaitText(`[data-sweep="long"]`, "cancelled") // The rows have settled.
	_, err := chromedp.Call(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir})
	must(t, err)
	b.do(chromedp.Click(chromedp.CSS(`[data-bundle="` + sweep + `"]`)))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		archive, err := zip.OpenReader(filepath.Join(dir, sweep+".zip"))
		if err == nil {
			runs, err := fs.ReadFile(archive, results.RunsFile)
			must(t, err, archive.Close())
			expectText(t, string(runs), "good.txt,mine,1,ok", markup+".txt,mine,1,crash")
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
