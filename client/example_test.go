package client_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/causeway/causeway/client"
	"github.com/causeway/causeway/server"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Two devices edit one note offline. Both edits are kept, and then merged.
func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "causeway"))
	defer os.RemoveAll(dir)
	s := must(server.Open(filepath.Join(dir, "server"), server.Options{Logger: slog.New(slog.DiscardHandler)}))
	defer s.Close()
	web := httptest.NewServer(s)
	defer web.Close()
	enrol := func(name string) *client.Device {
		link := must(s.AddDevice(ctx, server.Enrolment{Name: name, URL: web.URL, Spaces: map[string]server.Access{"kolar": server.Write}}))
		d := must(client.Open(filepath.Join(dir, name), client.Options{}))
		if err := d.Join(ctx, link); err != nil {
			panic(err)
		}
		return d
	}
	a, b := enrol("A"), enrol("B")
	defer a.Close()
	defer b.Close()

	onA := must(a.Get(ctx, "kolar", "house-14"))
	onA = must(a.Put(ctx, onA, map[string]string{"bp": "140/90"}))
	must(a.Sync(ctx))
	must(b.Sync(ctx))

	onB := must(b.Get(ctx, "kolar", "house-14"))
	must(b.Update(ctx, onB, map[string]string{"bp": "120/80"}))
	must(a.Update(ctx, onA, map[string]string{"referral": "clinic"}))
	must(b.Sync(ctx))
	must(a.Sync(ctx))

	for r, err := range a.Conflicts(ctx, "kolar") {
		fmt.Println(must(r, err), r.Kind, r.Vector())
		merged := must(a.Resolve(ctx, r, must(r.Merge(client.Choice{}))))
		fmt.Println(string(must(merged.Value())), merged.Vector())
	}
	// Output:
	// kolar/house-14 concurrent {"A":2,"B":1}
	// {"bp":"120/80","referral":"clinic"} {"A":3,"B":1}
}
