package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

var histories = flag.Int("histories", 3, "how many random histories to run for each mix of faults")

// A history is one seeded run of random steps.
type history struct {
	*World
	*rand.Rand
	t       *testing.T
	devices []*Device
	forms   map[*Device][]client.Record
	backups []string
	edits   int
}

func pick[T any](h *history, from []T) T { return from[h.IntN(len(from))] }

func (h *history) open() {
	d := pick(h, h.devices)
	if r, err := d.Get(h.t.Context(), Space, pick(h, []string{"r", "s"})); !errors.Is(err, client.ErrNoAccess) {
		h.forms[d] = append(h.forms[d], Must(r, err))
	}
}

func (h *history) save() {
	h.open()
	for _, d := range h.devices {
		if forms := h.forms[d]; len(forms) > 0 && h.IntN(3) > 0 {
			h.edits++
			value := pick(h, []string{Deleted, `{"same":true}`, fmt.Sprintf(`{"a":%d}`, h.edits), fmt.Sprintf(`{"b":%d}`, h.edits)})
			_, err := d.TrySave(forms[0], value)
			if h.forms[d] = forms[1:]; !errors.Is(err, client.ErrNoAccess) && !errors.Is(err, client.ErrReadOnly) {
				OK(err)
			}
		}
	}
}

func (h *history) sync() { pick(h, h.devices).MustSync() }

func (h *history) brokenSync() {
	fault := pick(h, []Fault{LoseRequest, LoseReply})
	if h.IntN(2) == 0 {
		h.Inject(fault)
	} else { // the first round trip gets through, as in the middle of a recovery
		h.Once(func(w http.ResponseWriter, r *http.Request, s http.Handler) {
			h.Inject(fault)
			s.ServeHTTP(w, r)
		})
	}
	if _, err := pick(h, h.devices).Sync(h.t.Context()); !errors.Is(err, client.ErrUnreachable) {
		OK(err)
	}
	h.Inject(nil)
}

func (h *history) lateReply() {
	during(h.World, pick(h, h.devices), true, func() {
		h.save()
		h.sync()
		h.sync()
	})
}

func (h *history) clone() {
	if len(h.devices) < 7 {
		h.devices = append(h.devices, pick(h, h.devices).Clone())
	}
}

func (h *history) restore() {
	if len(h.backups) == 0 || h.IntN(2) == 0 {
		h.backups = append(h.backups, h.Backup())
	} else {
		h.Restore(pick(h, h.backups))
	}
}

func (h *history) ungrant() {
	ctx, name := h.t.Context(), pick(h, h.devices).Name
	OK(errors.Join(h.Grant(ctx, name, Space, server.Read), h.Ungrant(ctx, name, Space)))
}

func (h *history) changeAccess() {
	ctx, name := h.t.Context(), pick(h, h.devices).Name
	OK(h.Grant(ctx, name, Space, pick(h, []server.Access{server.Read, server.Write, server.Write})))
	if reviews := Collect(h.Reviews(ctx)); len(reviews) > 0 {
		OK(pick(h, []func(context.Context, ...server.Review) error{h.Accept, h.Reject})(ctx, pick(h, reviews)))
	}
}

func TestRandomHistoriesLoseNothing(t *testing.T) {
	type step = func(*history)
	usual := []step{
		(*history).open, (*history).save, (*history).save, (*history).sync, (*history).sync, (*history).sync,
		(*history).brokenSync, (*history).lateReply,
	}
	// A restore after a space has left a device can lose what only the server
	// held, so those two are not mixed.
	for mix, faults := range map[string][]step{
		"clones":               {(*history).clone},
		"restores":             {(*history).clone, (*history).restore, (*history).restore},
		"access":               {(*history).clone, (*history).changeAccess, (*history).changeAccess, (*history).ungrant},
		"restores and readers": {(*history).restore, (*history).changeAccess},
	} {
		for seed := range uint64(*histories) {
			t.Run(fmt.Sprint(mix, "/", seed), func(t *testing.T) {
				t.Parallel()
				h := &history{World: New(t), Rand: rand.New(rand.NewPCG(seed, 0)), t: t, forms: map[*Device][]client.Record{}}
				for _, name := range []string{"A", "B", "C", "D", "E"} {
					h.devices = append(h.devices, h.Device(name))
				}
				for range 60 {
					pick(h, slices.Concat(usual, faults))(h)
				}
				h.Settle()

				// With every edit let in, the log must be whole, and one merge after another ends each conflict.
				OK(h.Accept(t.Context(), Collect(h.Reviews(t.Context()))...))
				OK(h.Grant(t.Context(), "A", Space, server.Write))
				h.Settle()
				for _, c := range Collect(h.Conflicts(t.Context())) {
					if c.Kind == record.Gap {
						t.Errorf("%s has a gap, though no version was lost", c.Key)
					}
					for a := h.devices[0]; a.Read(c.Key).InConflict(); a.MustSync() {
						a.Write(c.Key, `"merged"`)
					}
				}
				h.Settle()
				Want(t, "open conflicts", len(Collect(h.Conflicts(t.Context()))), 0)
			})
		}
	}
}
