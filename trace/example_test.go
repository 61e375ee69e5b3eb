package trace_test

import (
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/causeway/causeway/trace"
)

func Example() {
	start := func(host string) (*trace.Tracer, *slog.Logger) {
		tracer, err := trace.New(trace.Options{Host: host, Key: []byte("a secret that the services share")})
		if err != nil {
			log.Panic(err)
		}
		noTime := func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		}
		return tracer, slog.New(tracer.Handler(slog.NewJSONHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: noTime})))
	}
	shop, shopLog := start("shop")
	stock, stockLog := start("stock")

	server := httptest.NewServer(stock.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		stockLog.Info("reserved")
	})))
	defer server.Close()

	shopLog.Info("ordered")
	client := http.Client{Transport: shop.Transport(nil)}
	if reply, err := client.Get(server.URL); err == nil {
		defer reply.Body.Close()
		shopLog.Info("confirmed")
	}
	// Output:
	// {"level":"INFO","msg":"ordered","host":"shop","clock":"shop:1"}
	// {"level":"INFO","msg":"reserved","host":"stock","clock":"stock:1,shop:1"}
	// {"level":"INFO","msg":"confirmed","host":"shop","clock":"shop:2,stock:1"}
}
