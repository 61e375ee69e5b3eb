package otelclock_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"go.opentelemetry.io/otel/propagation"

	"github.com/causeway/causeway/trace"
	"github.com/causeway/causeway/trace/otelclock"
)

// In a program, pass the propagator to otel.SetTextMapPropagator, or to the
// options of an instrumentation.
func ExamplePropagator() {
	producer, _ := trace.New(trace.Options{Host: "producer", TrustCallers: true})
	consumer, _ := trace.New(trace.Options{Host: "consumer", TrustCallers: true})
	slog.New(producer.Handler(slog.NewJSONHandler(io.Discard, nil))).Info("publishing")

	headers := propagation.MapCarrier{} // of a message in a queue
	both := propagation.NewCompositeTextMapPropagator(propagation.TraceContext{}, otelclock.Propagator(producer))
	both.Inject(context.Background(), headers)
	otelclock.Propagator(consumer).Extract(context.Background(), headers)

	fmt.Println(headers, consumer.Send())
	// Output: map[causeway-clock:1;vector;producer:1;] 1;vector;consumer:0,producer:1;
}
