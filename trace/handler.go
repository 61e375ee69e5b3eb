package trace

import (
	"context"
	"log/slog"
	"slices"
)

// Handler returns a handler that stamps each line and passes it to next. A line
// gains the attributes "host" and "clock", and with a Lamport clock sometimes
// "clock_cause". They stay at the top, outside any group.
func (t *Tracer) Handler(next slog.Handler) slog.Handler {
	return &handler{tracer: t, next: next.WithAttrs([]slog.Attr{slog.String(hostKey, t.options.Host)})}
}

type handler struct {
	tracer *Tracer
	next   slog.Handler
	groups []group // kept from next, which would put the stamp inside them
}

type group struct {
	name  string
	attrs []slog.Attr
}

func (h *handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h *handler) WithGroup(name string) slog.Handler {
	if name == "" {
		return h
	}
	return &handler{h.tracer, h.next, append(slices.Clip(h.groups), group{name: name})}
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	if len(h.groups) == 0 {
		return &handler{tracer: h.tracer, next: h.next.WithAttrs(attrs)}
	}
	groups := slices.Clone(h.groups)
	last := &groups[len(groups)-1]
	last.attrs = slices.Concat(last.attrs, attrs)
	return &handler{h.tracer, h.next, groups}
}

// Handle holds no lock while next runs, since a value that it formats may log.
// So lines from several goroutines can be written a little out of order.
func (h *handler) Handle(ctx context.Context, r slog.Record) error {
	if len(h.groups) > 0 {
		r = h.nest(r)
	} else {
		r = r.Clone()
	}
	h.tracer.mu.Lock()
	now, cause := h.tracer.clock.tick()
	h.tracer.mu.Unlock()
	if r.AddAttrs(now); cause.Key != "" {
		r.AddAttrs(cause)
	}
	return h.next.Handle(ctx, r)
}

// nest returns r with its attributes inside the handler's groups.
func (h *handler) nest(r slog.Record) slog.Record {
	attrs := slices.AppendSeq(make([]slog.Attr, 0, r.NumAttrs()), r.Attrs)
	for _, g := range slices.Backward(h.groups) {
		attrs = []slog.Attr{slog.GroupAttrs(g.name, slices.Concat(g.attrs, attrs)...)}
	}
	nested := slog.NewRecord(r.Time, r.Level, r.Message, r.PC)
	nested.AddAttrs(attrs...)
	return nested
}
