package dashboard

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/solverfarm/solverfarm/coordinator/client"
)

func (s *Server) metricsHandler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(farmCollector{s.farm}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

// farmCollector asks for the status at every scrape. All are gauges, since a new revision or a retry can lower any count.
type farmCollector struct{ farm *client.Client }

// Describe names nothing, which lets the metrics come and go with the sweeps.
func (farmCollector) Describe(chan<- *prometheus.Desc) {}

func (c farmCollector) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		metrics <- prometheus.MustNewConstMetric(prometheus.NewDesc("solverfarm_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	const upHelp = "Whether the coordinator answers through NATS."
	status, err := c.farm.Status(context.Background(), "")
	if err != nil {
		gauge("up", upHelp, 0, nil)
		return
	}
	farm := client.FarmOf(status)
	gauge("up", upHelp, 1, nil)
	gauge("problems", "Faults that keep the coordinator from working, such as a full disk.", float64(len(farm.Problems)), nil)
	gauge("workers", "Connected workers.", float64(farm.WorkerCount), nil)
	gauge("slots", "Cores of the connected workers.", float64(farm.Slots), nil)
	for _, sweep := range farm.Sweeps {
		for state, jobs := range map[string]uint32{"done": sweep.Done, "failed": sweep.Failed, "running": sweep.Running, "pending": sweep.Pending} {
			gauge("jobs", "Jobs of a sweep's latest revision.", float64(jobs), prometheus.Labels{"sweep": sweep.Name, "state": state})
		}
		var waiting uint32
		for _, group := range sweep.Waiting {
			waiting += group.Jobs
		}
		named := prometheus.Labels{"sweep": sweep.Name}
		gauge("waiting_jobs", "Pending jobs that no connected worker can take.", float64(waiting), named)
		gauge("flawed_jobs", "Done jobs with a run that crashed or answered wrongly.", float64(sweep.Flawed), named)
		gauge("jobs_per_second", "The latest rate at which jobs end.", sweep.JobsPerSecond, named)
		gauge("sweep_info", "A sweep's state.", 1, prometheus.Labels{"sweep": sweep.Name, "state": sweep.State})
		if sweep.SecondsLeft > 0 {
			gauge("time_left_seconds", "Time to the sweep's end at the latest rate.", sweep.SecondsLeft, named)
		}
	}
}
