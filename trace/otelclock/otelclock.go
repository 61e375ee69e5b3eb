// Package otelclock carries a [trace.Tracer]'s clock wherever OpenTelemetry
// propagates context, such as in gRPC metadata and the headers of queues. It is
// a package of its own so that other programs do not link OpenTelemetry.
package otelclock

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/propagation"

	"github.com/causeway/causeway/trace"
)

// Propagator returns the propagator of a tracer. Combine it with others by
// [propagation.NewCompositeTextMapPropagator].
//
// Instrumentation propagates with requests only. For a reply to count as a cause
// too, call Inject and Extract on its metadata as well.
func Propagator(t *trace.Tracer) propagation.TextMapPropagator { return propagator{t} }

type propagator struct{ tracer *trace.Tracer }

// field is in lower case, as gRPC requires.
var field = strings.ToLower(trace.Header)

func (p propagator) Fields() []string { return []string{field} }

func (p propagator) Inject(_ context.Context, carrier propagation.TextMapCarrier) {
	carrier.Set(field, p.tracer.Send())
}

// Extract returns ctx as it is, since the clock belongs to the whole process.
func (p propagator) Extract(ctx context.Context, carrier propagation.TextMapCarrier) context.Context {
	p.tracer.Receive(carrier.Get(field))
	return ctx
}
