// Package browser drives a headless Chromium in tests and benchmarks.
package browser

import (
	"context"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/internal/testenv"
)

// A Tab fails its test on any error.
type Tab struct {
	tb  testing.TB
	ctx context.Context
}

// Open starts a browser that ends with the test.
func Open(tb testing.TB) Tab {
	if testing.Short() {
		tb.Skip("starts a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(tb, "chromium")),
		chromedp.NoSandbox, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	tb.Cleanup(cancel)
	return Tab{tb, ctx}
}

// Do runs actions.
func (t Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	if err := chromedp.Do(t.ctx, actions...); err != nil {
		t.tb.Fatal(err)
	}
}

// Evaluate runs the body of an async function in the page, and returns its result as text.
func (t Tab) Evaluate(body string) string {
	t.tb.Helper()
	text, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("(async () => {"+body+"})().then(String)", chromedp.EvalAwaitPromise))
	if err != nil {
		t.tb.Fatal(err)
	}
	return text
}

// Screenshot returns the whole page as a PNG.
func (t Tab) Screenshot() []byte {
	t.tb.Helper()
	picture, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
	if err != nil {
		t.tb.Fatal(err)
	}
	return picture
}

// DownloadTo lets the page save files in dir.
func (t Tab) DownloadTo(dir string) {
	t.tb.Helper()
	allow := browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir}
	if _, err := chromedp.Call(t.ctx, browser.SetDownloadBehavior, allow); err != nil {
		t.tb.Fatal(err)
	}
}
