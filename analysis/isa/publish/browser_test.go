package publish

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/solverfarm/solverfarm/analysis/isa"
	"github.com/solverfarm/solverfarm/analysis/report"
	"github.com/solverfarm/solverfarm/analysis/report/reporttest"
	"github.com/solverfarm/solverfarm/tests/browser"
)

// helpers drive the explorer as a reader's hand would. picture waits for the next frame and hashes the canvas.
const helpers = `
	const $ = id => document.getElementById(id), canvas = $('plane');
	const pixels = async () => {
		await new Promise(requestAnimationFrame);
		return new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer);
	};
	const picture = async () => (await pixels()).reduce((hash, pixel) => (hash * 31 + pixel) | 0);
	const set = (id, value) => {
		$(id).value = value;
		$(id).dispatchEvent(new Event(id === 'search' ? 'input' : 'change'));
	};
`

func TestReportInABrowser(t *testing.T) {
	input, options := awkward(), isa.DefaultOptions()
	options.Theta = new(0.03)
	tab := browser.Open(t)
	tab.Do(chromedp.Navigate("file://" + filepath.Join(reporttest.Written(t, Analysis(analyse(t, input, options))), report.PageFile)))
	for _, check := range []struct{ what, script, want string }{
		{"names stay text", `return document.title + document.querySelectorAll('img[src=x]').length`, "Instance space of <i>study0"},
		{"charts load", `return [...document.images].map(image => image.naturalWidth > 0)`, "true,true,true,true"},
		{"nothing is fetched", `return performance.getEntriesByType('resource').length`, "0"},
		{"every layer draws", `
			const pictures = new Set();
			for (const option of $('layer').options) { set('layer', option.value); pictures.add(await picture()); }
			set('layer', 0);
			return pictures.size > 0.7 * $('layer').options.length`, "true"},
		{"the switches work", `
			const pictures = new Set([await picture()]);
			for (const id of ['outlines', 'boundary']) { $(id).click(); pictures.add(await picture()); }
			$('boundary').click();
			return pictures.size + ' ' + $('shown').textContent`, "3 80 shown."},
		{"the legend filters", `
			const entry = $('legend').querySelector('button'), count = entry.querySelector('small').textContent;
			entry.click();
			const filtered = $('shown').textContent === count + ' shown.';
			set('layer', 0);
			return filtered`, "true"},
		{"zoom and reset", `
			const before = await picture();
			canvas.dispatchEvent(new WheelEvent('wheel', {deltaY: -30, ctrlKey: true}));
			const zoomed = await picture();
			canvas.dispatchEvent(new MouseEvent('dblclick'));
			return [zoomed !== before, await picture() === before]`, "true,true"},
		{"hovering names the instance", `
			set('search', 'set7_3');
			const at = (await pixels()).findIndex(pixel => pixel === 0xffb27200 || pixel === 0xff009fe6), box = canvas.getBoundingClientRect();
			canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: box.x + at % canvas.width, clientY: box.y + at / canvas.width}));
			return $('tooltip').firstChild.textContent`, input.Instances[37]},
	} {
		if got := tab.Evaluate(helpers + check.script); strings.TrimSpace(got) != check.want {
			t.Errorf("%s: got %q, want %q", check.what, got, check.want)
		}
	}
}

func TestThreeDimensionsTurnInABrowser(t *testing.T) {
	options := isa.DefaultOptions()
	options.Dims = 3
	tab := browser.Open(t)
	tab.Do(chromedp.Navigate("file://" + filepath.Join(reporttest.Written(t, Analysis(analyse(t, awkward(), options))), report.PageFile)))
	got := tab.Evaluate(helpers + `
		const front = await picture();
		canvas.setPointerCapture = () => {};
		canvas.dispatchEvent(new PointerEvent('pointerdown', {clientX: 100, clientY: 100}));
		canvas.dispatchEvent(new PointerEvent('pointermove', {clientX: 190, clientY: 140}));
		canvas.dispatchEvent(new PointerEvent('pointerup'));
		const turned = await picture();
		canvas.dispatchEvent(new MouseEvent('dblclick'));
		const reset = await picture();
		set('viewpoint', $('viewpoint').options[1].value);
		const first = await picture();
		$('outlines').click();
		return [new Set([front, turned, first, await picture()]).size, reset === front, $('viewpoint').options.length]`)
	if want := "4,true,4"; strings.TrimSpace(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
