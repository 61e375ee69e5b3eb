package faults

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/causeway/causeway/client"
	. "github.com/causeway/causeway/internal/testbed"
)

func TestHousehold14WithAnyWallClocks(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, wrong := range []time.Duration{0, -40 * time.Minute, 24 * time.Hour, 10 * year, -time.Since(time.Unix(0, 0))} {
		w := New(t)
		a, b := w.Device("A"), w.Device("B")
		b.Clock.Shift(wrong)
		vector := func(r client.Record) string { return r.Vector().String() }

		Want(t, "created", vector(a.Write("r", `{"bp":"140/90"}`)), `{"A":1}`)
		w.Settle()
		Want(t, "corrected", vector(b.Write("r", `{"bp":"120/80"}`)), `{"A":1,"B":1}`)
		Want(t, "referred", vector(a.Write("r", `{"bp":"140/90","referral":"clinic"}`)), `{"A":2}`)
		w.Settle()
		merged := Must(a.Read("r").Merge(client.Choice{})).(json.RawMessage)
		Want(t, "merged", vector(a.Write("r", string(merged))), `{"A":3,"B":1}`)
		w.Settle()
		Want(t, "B's record", b.Shows("r"), `{"bp":"120/80","referral":"clinic"}`)

		for who, seconds := range map[string]int64{"B": b.Stands().ClockError, "the coordinator": Must(w.Devices(t.Context()))[1].ClockError} {
			if off := time.Duration(seconds)*time.Second - wrong; off.Abs() > time.Minute {
				t.Errorf("%s is told of %d s for a clock that is %s out", who, seconds, wrong)
			}
		}
		Want(t, "A's clock error", a.Stands().ClockError, 0)
		for _, e := range Collect(w.Log(t.Context(), Space)) {
			Want(t, "the arrival time is the server's", time.Since(e.Arrived.Wall()).Abs() < time.Minute*10, true)
		}
	}
}

func TestWildStampIsKeptAndDragsNoClock(t *testing.T) {
	for _, stamp := range []string{"1000000000", "9223372036854775807", "18446744073709551615"} {
		w, a, b := pair(t, "0")
		a.Write("r", "1")
		w.Once(rewrite(`"stamp":2`, `"stamp":`+stamp))
		a.MustSync()
		w.Settle()
		Want(t, "B's record", b.Shows("r"), "1")
		Want(t, "B's next stamp", b.Write("r", "2").Versions[0].Stamp, 2)
		w.Settle()
		Want(t, "A's record", a.Shows("r"), "2")
		Want(t, "who is warned", fmt.Sprint(a.Stands().WildStamp, b.Stands().WildStamp), "true false")
		Want(t, "the coordinator is warned", Must(w.Devices(t.Context()))[0].WildStamp.IsZero(), false)
		last := Collect(w.Log(t.Context(), Space))[2]
		Want(t, "the last in the log", fmt.Sprint(last.Stamp, last.Wild), stamp+" true")
	}
}
