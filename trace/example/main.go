// Example runs three services whose wall clocks disagree, and writes a log for
// each into a folder:
//
//	go run ./trace/example logs
//	causeway trace view logs/*.log -o logs/shop.html
//
// They share one process only to be easy to run.
package main

import (
	"cmp"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/causeway/causeway/trace"
)

type service struct {
	tracer *trace.Tracer
	log    *slog.Logger
	client *http.Client
}

func newService(dir string, options trace.Options, clockError time.Duration) service {
	tracer, err := trace.New(options)
	check(err)
	file, err := os.Create(filepath.Join(dir, options.Host+".log"))
	check(err)
	wrongClock := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			a.Value = slog.TimeValue(a.Value.Time().Add(clockError))
		}
		return a
	}
	return service{
		tracer: tracer,
		log:    slog.New(tracer.Handler(slog.NewJSONHandler(file, &slog.HandlerOptions{ReplaceAttr: wrongClock}))),
		client: &http.Client{Transport: tracer.Transport(nil)},
	}
}

func (s service) serve(handle func(order string)) (url string) {
	return httptest.NewServer(s.tracer.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		handle(r.URL.Path[1:])
	}))).URL
}

func (s service) call(url, order string) {
	reply, err := s.client.Post(url+"/"+order, "", nil)
	check(err)
	check(reply.Body.Close())
}

func main() {
	lamport := flag.Bool("lamport", false, "use Lamport stamps in place of vectors")
	flag.Parse()
	dir := cmp.Or(flag.Arg(0), "logs")
	run(dir, *lamport)
	fmt.Println("wrote shop.log, stock.log and payments.log in", dir)
}

func run(dir string, lamport bool) {
	key := []byte(rand.Text())
	check(os.MkdirAll(dir, 0o755))
	start := func(host string, clockError time.Duration) service {
		return newService(dir, trace.Options{Host: host, Key: key, Lamport: lamport}, clockError)
	}
	shop, stock, payments := start("shop", 0), start("stock", -3*time.Second), start("payments", 2*time.Second)

	// Neither answers until both are asked, so their work is concurrent in every run.
	bothAsked := make(chan struct{})
	stockURL := stock.serve(func(order string) {
		bothAsked <- struct{}{}
		stock.log.Info("reserved", "order", order)
	})
	paymentsURL := payments.serve(func(order string) {
		<-bothAsked
		payments.log.Info("charging", "order", order)
		payments.log.Info("charged", "order", order)
	})
	for _, order := range []string{"rice", "dal", "oil"} {
		shop.log.Info("ordered", "order", order)
		stock.log.Info("counting shelves")
		var calls sync.WaitGroup
		calls.Go(func() { shop.call(stockURL, order) })
		calls.Go(func() { shop.call(paymentsURL, order) })
		calls.Wait()
		shop.log.Info("confirmed", "order", order)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
