//go:build linux

package dashboard_test

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/solverfarm/solverfarm/coordinator/dashboard"
)

func testToken(t *testing.T, f *farm) {
	stop := f.startCoordinator("127.0.0.1:0", "--advertise", "127.0.0.2") // Nothing listens there, as behind a tunnel.
	token := f.link.Fragment
	f.get("/status")
	for _, path := range []string{"/status", "/metrics", "/bundles/clean", "/logs/clean?instance=good.txt&solver=mine", "/status?token=" + token} {
		for _, wrong := range []string{"", "wrong", token[1:], token + "A"} {
			f.request(http.MethodGet, path, wrong, http.StatusUnauthorized)
		}
		f.request(http.MethodPost, path, token, http.StatusMethodNotAllowed)
	}
	for _, path := range []string{"/keys.json", "/bundles/absent", "/logs/absent", "/bundles/..%2Fkeys.json"} {
		f.request(http.MethodGet, path, token, http.StatusNotFound)
	}
	page, header := f.request(http.MethodGet, "/", "", http.StatusOK)
	expectText(t, header.Get("Referrer-Policy"), "no-referrer")
	expectText(t, header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, name := range []string{dashboard.LinkFile, dashboard.TokenFile} {
		if info, err := os.Stat(filepath.Join(f.dir, name)); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	stop()
	if strings.Contains(page+f.read("coordinator.log"), token) {
		t.Error("the token is in the public page or the log")
	}
	expectNoLink(t, f)
}

func expectNoLink(t *testing.T, f *farm) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(f.dir, dashboard.LinkFile)); err == nil {
		t.Error("there is a link, but no dashboard")
	}
}

func testMetrics(t *testing.T, f *farm) {
	f.startCoordinator("127.0.0.1:0")
	f.measure()
	metrics := f.get("/metrics")
	expectText(t, metrics, "\nsolverfarm_up 1\n", "\nsolverfarm_workers 1\n", "\nsolverfarm_slots 1\n",
		`solverfarm_jobs{state="done",sweep="flawed"} 2`, `solverfarm_flawed_jobs{sweep="flawed"} 1`,
		`solverfarm_jobs{state="pending",sweep="huge"} 1`, `solverfarm_waiting_jobs{sweep="huge"} 1`,
		`solverfarm_sweep_info{state="finished",sweep="clean"} 1`, "\ngo_memstats_heap_inuse_bytes ", "\nprocess_resident_memory_bytes ")
	if problems, err := promlint.New(strings.NewReader(metrics)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v, %v", problems, err)
	}
}

func testLogs(t *testing.T, f *farm) {
	f.startCoordinator("127.0.0.1:0")
	f.measure()
	token := f.link.Fragment
	log, header := f.request(http.MethodGet, "/logs/flawed?solver=mine&instance="+url.QueryEscape(markup+".txt"), token, http.StatusOK)
	expectText(t, log, "run 1: crash", "err  cannot parse line 3:", "</pre>"+markup)
	missing, errorHeader := f.request(http.MethodGet, "/logs/clean?solver=mine&instance="+url.QueryEscape(markup), token, http.StatusNotFound)
	expectText(t, missing, "names such as good.txt")
	for _, header := range []http.Header{header, errorHeader} {
		expectText(t, header.Get("Content-Type")+header.Get("X-Content-Type-Options"), "text/plain", "nosniff")
	}
	f.request(http.MethodGet, "/logs/clean?solver=mine&instance=good.txt&run=-1", token, http.StatusBadRequest)
}

func testBusyPort(t *testing.T, f *farm) {
	other, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer other.Close()
	f.startCoordinator(other.Addr().String())
	if f.link.Host == other.Addr().String() || f.link.Hostname() != "127.0.0.1" {
		t.Fatalf("the dashboard is at %s", f.link.Host)
	}
	expectText(t, f.get("/status"), "None yet")
}

func testRestart(t *testing.T, f *farm) {
	f.startCoordinator("127.0.0.1:0")()
	old := f.link.Fragment
	f.startCoordinator("127.0.0.1:0")
	f.request(http.MethodGet, "/status", old, http.StatusUnauthorized)
	expectText(t, f.get("/status"), "None yet")
}

func testOff(t *testing.T, f *farm) {
	f.run(2, "coordinator", "--dashboard", "8750")
	stop := f.start("coordinator", "--dashboard", "off")
	expectNoLink(t, f)
	stop()

	// A dashboard that cannot start leaves the farm running.
	must(t, os.Remove(filepath.Join(f.dir, "coordinator.log")), os.Mkdir(filepath.Join(f.dir, dashboard.TokenFile), 0o700))
	f.start("coordinator", "--dashboard", "127.0.0.1:0")
	expectText(t, f.read("coordinator.log"), "going on without a dashboard")
	expectNoLink(t, f)
	f.run(0, "submit", "clean.toml")
}
