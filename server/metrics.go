package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/causeway/causeway/internal/store"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/record"
)

const (
	metricsPath = "/metrics"
	silentAfter = 7 * 24 * time.Hour
	censusLimit = 5 * time.Second
)

// metrics has one server's registry. No label holds a name that users choose.
type metrics struct {
	registry                func() *prometheus.Registry // adds the collectors that are slow to make
	requests                *prometheus.CounterVec
	latency                 *prometheus.HistogramVec
	queued, waiting         prometheus.Gauge
	conflicts, versions     *prometheus.CounterVec
	rewinds, repeated, wild prometheus.Counter
	upstream                *prometheus.CounterVec
}

func (s *Server) newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	m := &metrics{registry: sync.OnceValue(func() *prometheus.Registry {
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), census{s})
		return registry
	})}
	add := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	// A series that starts at zero lets an alert see its first increase.
	countBy := func(name, help, label string, values ...string) *prometheus.CounterVec {
		counters := add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			counters.WithLabelValues(value)
		}
		return counters
	}

	m.requests = add.NewCounterVec(prometheus.CounterOpts{Name: "causeway_requests_total", Help: "Requests answered."}, []string{"route", "status"})
	for _, route := range []string{"sync", "api", "console"} {
		for _, status := range []string{"200", "429", "500", "503", "507"} {
			m.requests.WithLabelValues(route, status)
		}
	}
	m.latency = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "causeway_request_duration_seconds", Help: "Time that requests spent queuing and at work, without transfer or waiting for news.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 25},
	}, []string{"route"})
	m.queued = add.NewGauge(prometheus.GaugeOpts{Name: "causeway_requests_queued", Help: "Requests that wait for a turn."})
	m.waiting = add.NewGauge(prometheus.GaugeOpts{Name: "causeway_requests_waiting", Help: "Requests that wait for news."})
	m.conflicts = countBy("causeway_conflicts_total", "Arrivals that made or added to a conflict.", "kind",
		string(record.Concurrent), string(record.Forked), string(record.Gap))
	m.versions = countBy("causeway_versions_total", "Versions delivered, by verdict.", "verdict",
		string(wire.Stored), string(wire.Review), string(wire.Rejected), string(wire.Refused))
	m.repeated = counter("causeway_repeated_versions_total", "Versions delivered that were in the log already.")
	m.wild = counter("causeway_wild_stamps_total", "Versions delivered with a stamp that is not believed.")
	m.rewinds = counter("causeway_rewinds_total", "Times that a device or relay had seen more than this store holds.")
	m.upstream = countBy("causeway_upstream_syncs_total", "A relay's syncs with its upstream.", "result", "ok", "failed")
	return m
}

// Metrics is the registry behind GET /metrics, to which a program may add its own.
func (s *Server) Metrics() prometheus.Registerer { return s.metrics.registry() }

func routeOf(r *http.Request) string {
	switch path := r.URL.Path; {
	case path == wire.SyncPath:
		return "sync"
	case path == wire.JoinPath:
		return "join"
	case strings.HasPrefix(path, "/v1/"):
		return "api"
	case strings.HasPrefix(path, consolePath):
		return "console"
	}
	return "other"
}

func (m *metrics) request(route string, status int, spent time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
	m.latency.WithLabelValues(route).Observe(spent.Seconds())
}

// conflict counts a conflict that has been committed.
func (m *metrics) conflict(kind record.Kind) { m.conflicts.WithLabelValues(string(kind)).Inc() }

// rewind counts a device or relay that has seen more than this store holds.
func (m *metrics) rewind() { m.rewinds.Inc() }

// batch counts the committed verdicts on a batch, of which repeated were in the log already.
func (m *metrics) batch(verdicts []wire.Verdict, repeated int) {
	for _, v := range verdicts {
		if m.versions.WithLabelValues(string(v.Status)).Inc(); v.Wild {
			m.wild.Inc()
		}
	}
	m.repeated.Add(float64(repeated))
}

// relayed counts one sync with the upstream.
func (m *metrics) relayed(err error) {
	result := "ok"
	if err != nil {
		result = "failed"
	}
	m.upstream.WithLabelValues(result).Inc()
}

func (s *Server) mountMetrics(mux router) {
	if s.gate.MetricsToken == "" {
		return
	}
	want := []byte(wire.Hash(s.gate.MetricsToken))
	scrape := promhttp.HandlerFor(s.metrics.registry(), promhttp.HandlerOpts{})
	mux.Handle("GET "+metricsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(bearerHash(r)), want) != 1 {
			s.respond(w, r, response{}, refusal(wire.UnknownToken, "send the server's metrics token as a bearer token"))
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		scrape.ServeHTTP(w, r)
	}))
}

// A census reads its gauges from the store at each scrape, so all the servers of
// one store report the same.
type census struct{ *Server }

// Describe is silent, or registering would read the store.
func (census) Describe(chan<- *prometheus.Desc) {}

func (c census) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), prometheus.GaugeValue, value)
	}
	ctx, cancel := context.WithTimeout(context.Background(), censusLimit)
	defer cancel()
	var counts store.Census
	var devices []store.Device
	up := 1.0
	err := c.store.Read(ctx, func(tx store.Tx) (err error) {
		if counts, err = tx.Census(); err == nil {
			devices, err = tx.Devices()
		}
		return err
	})
	if err == nil {
		var upstream Upstream
		if upstream, err = c.Upstream(ctx); err == nil {
			gauge("causeway_upstream_pending_versions", "Versions that a relay has yet to push.", float64(upstream.Pending))
			gauge("causeway_upstream_last_sync_timestamp_seconds", "When a relay last had everything.", float64(max(0, upstream.LastSync.Unix())))
		}
	}
	if err != nil && !errors.Is(err, ErrNotRelay) {
		c.log.Error("cannot read the store for metrics", "error", err)
		up = 0
	}
	if gauge("causeway_store_up", "Whether this scrape could read the store.", up); up == 0 {
		return
	}

	now := c.now()
	var joined, silent, pending, wrong, worst float64
	for _, d := range devices {
		if c.stateOf(d) != Joined {
			continue
		}
		joined, pending, worst = joined+1, pending+float64(d.Pending), max(worst, math.Abs(float64(d.ClockError)))
		if d.Synced != 0 && now.Sub(timeOf(d.Synced)) > silentAfter {
			silent++
		}
		if d.ClockError != 0 {
			wrong++
		}
	}
	gauge("causeway_records_in_conflict", "Records with several siblings.", float64(counts.InConflict))
	gauge("causeway_flagged_records", "Records that have reached the cap, and need the coordinator.", float64(counts.Flagged))
	gauge("causeway_edits_in_review", "Edits that wait for the coordinator's decision.", float64(counts.Reviews))
	gauge("causeway_devices", "Devices that have joined and are not revoked.", joined)
	gauge("causeway_silent_devices", "Devices whose last sync was over a week ago.", silent)
	gauge("causeway_pending_edits", "Edits that devices had not delivered at their last sync.", pending)
	gauge("causeway_wrong_clock_devices", "Devices whose clock was out by over five minutes at their last sync.", wrong)
	gauge("causeway_worst_clock_error_seconds", "The largest of those errors, ahead or behind.", worst)
	gauge("causeway_hybrid_clock_lead_seconds", "How far the latest arrival time is ahead of this server's clock.", max(0, counts.Arrived.Wall().Sub(now).Seconds()))
}
