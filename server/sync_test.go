package server_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/causeway/causeway/internal/testbed"
	"github.com/causeway/causeway/internal/wire"
	"github.com/causeway/causeway/record"
	"github.com/causeway/causeway/server"
)

func statuses(verdicts []wire.Verdict) (all string) {
	for _, v := range verdicts {
		all += " " + string(v.Status)
	}
	return strings.TrimSpace(all)
}

func live(w *World, space string) string {
	var values []string
	for _, e := range Collect(w.Log(context.Background(), space)) {
		if e.Live {
			values = append(values, string(e.Value))
		}
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	root := Version("A", "r", "0")
	a, b, c := Version("A", "r", "1", root), Version("B", "r", "2", root), Version("C", "r", "3", root)
	merged := Version("A", "r", "4", a, b)
	versions := []any{root, a, b, c, merged, Version("B", "r", "5", merged)}
	random := rand.New(rand.NewPCG(1, 1))
	var firstOrder string
	for range 20 {
		w := New(t)
		x := w.Raw("X")
		random.Shuffle(len(versions), func(i, j int) { versions[i], versions[j] = versions[j], versions[i] })
		for batch := range slices.Chunk(slices.Concat(versions, versions[:2]), 1+random.IntN(3)) {
			Want(t, "verdicts", statuses(x.Push(batch...)), strings.TrimSpace(strings.Repeat("stored ", len(batch))))
		}
		Want(t, "live", live(w, Space), "3 5")
		var order string
		for _, e := range Collect(w.Log(t.Context(), Space)) {
			order += string(e.Value)
		}
		firstOrder = cmp.Or(firstOrder, order)
		Want(t, "the order of the log", order, firstOrder)
	}
}

func TestBadVersionsAreRefusedOneByOne(t *testing.T) {
	w := New(t)
	x, base := w.Raw("X"), Version("X", "r", "0")
	x.Push(base)
	changed := func(old, text string) string {
		return strings.Replace(string(Must(wire.Marshal(Version("X", "r", `"v"`, base)))), old, text, 1)
	}
	stolen := Version("X", "r", "9")
	stolen.ID = base.ID
	for phrase, bad := range map[string]any{
		"false vector":   changed(`{"X":2}`, `{"X":2,"Y":1}`),
		"whole number":   changed(`{"X":2}`, `{"X":-2}`),
		"duplicate":      changed(`"v"`, `{"a":1,"a":2}`),
		"UTF-8":          changed(`"v"`, "\"\xff\""),
		"limit":          changed(`"v"`, `"`+strings.Repeat("x", record.MaxValueBytes)+`"`),
		"nested":         changed(`"v"`, strings.Repeat("[", 101)+strings.Repeat("]", 101)),
		"control":        changed(`"r"`, `"\u001b"`),
		"stamp":          changed(`"stamp":2`, `"stamp":1e30`),
		"different edit": stolen,
	} {
		verdicts := x.Push(bad, Version("X", phrase, "null"))
		Want(t, "verdicts with "+phrase, statuses(verdicts), "refused stored")
		WantErr(t, errors.New(verdicts[0].Reason), nil, phrase)
	}
	Want(t, "versions of r", len(Collect(w.History(t.Context(), Space, "r"))), 1)
}

func TestStampBelowItsCauseIsKeptAndMarked(t *testing.T) {
	w := New(t)
	parent := Version("X", "r", "1")
	child := Version("X", "r", "2", parent)
	parent.Stamp = 9
	verdicts := w.Raw("X").Push(parent, child)
	Want(t, "verdicts", fmt.Sprint(statuses(verdicts), " ", verdicts[0].Wild, verdicts[1].Wild), "stored stored false true")
	Want(t, "marked in the log", Collect(w.Log(t.Context(), Space))[0].Wild, true)
}

func TestNamingCannotEmptyARecordOrReachAnother(t *testing.T) {
	w := New(t)
	x, victim := w.Raw("X"), Version("X", "victim", "0")
	reaching := Version("X", "other", "1", victim)
	first := Version("X", "ring", "2", Version("X", "ring", "0"))
	second := Version("X", "ring", "3", first)
	second.ID = first.Replaces[0]
	Want(t, "verdicts", statuses(x.Push(victim, reaching, first, second)), "stored stored stored refused")
	Want(t, "live", live(w, Space), "0 1 2")
}

func TestBadRequestsApplyNothing(t *testing.T) {
	w := New(t)
	x := w.Raw("X")
	good := string(Must(wire.Marshal(Version("X", "r", "1"))))
	with := func(versions string) string { return `{"spaces":{"kolar":{"versions":[` + good + versions + `]}}}` }
	huge := []byte(with(strings.Repeat(" ", wire.MaxRequestBytes)))
	gzipped, _ := wire.Compress(huge, "gzip")
	zstded, _ := wire.Compress(huge, "zstd")
	for _, c := range []struct {
		body, encoding string
		status         int
		phrase         string
	}{
		{with(`,`), "", 400, "invalid JSON"},
		{with(``)[:100], "", 400, "invalid JSON"},
		{with(`,{"key":"k"}`), "", 400, "no id"},
		{with(strings.Repeat(`,`+good, wire.MaxVersions)), "", 400, "the limit is 5000"},
		{`{"spaces":{"kolar":{"cursor":"9.1.x"}}}`, "", 400, "not a cursor"},
		{`{"spaces":{"a/b":{}}}`, "", 400, "slash"},
		{`{"wait":"soon"}`, "", 400, "/wait"},
		{`{"wait":-1}`, "", 400, "negative"},
		{with(``), "gzip", 400, "cannot be read"},
		{with(``), "br", 415, "gzip, zstd"},
		{string(huge), "", 413, "too large"},
		{string(gzipped), "gzip", 413, "too large"},
		{string(zstded), "zstd", 413, "too large"},
	} {
		status, _, reply := x.Post(wire.SyncPath, []byte(c.body), "Content-Encoding", c.encoding)
		Want(t, "status for "+c.phrase, status, c.status)
		WantErr(t, errors.New(string(reply)), nil, c.phrase)
	}
	Want(t, "live", live(w, Space), "")
	status, _, _ := x.Post("/v2/sync", nil)
	Want(t, "status for another version", status, 404)
}

func TestGzipBothWays(t *testing.T) {
	w := New(t)
	text := `"` + strings.Repeat("आशा ", 500) + `"`
	request, _ := wire.Compress(fmt.Appendf(nil, `{"spaces":{"kolar":{"versions":[%s]}}}`, Must(wire.Marshal(Version("X", "घर", text)))), "gzip")
	status, _, _ := w.Raw("X").Post(wire.SyncPath, request, "Content-Encoding", "gzip")
	Want(t, "status", status, 200)
	_, header, reply := w.Raw("Y").Post(wire.SyncPath, []byte(`{}`), "Accept-Encoding", "gzip")
	Want(t, "encoding", header.Get("Content-Encoding"), "gzip")
	Want(t, "the value", bytes.Contains(Must(io.ReadAll(Must(gzip.NewReader(bytes.NewReader(reply))))), []byte(text)), true)
}

func TestRoutineSyncIsOneRequestThatEchoesNoValue(t *testing.T) {
	w := New(t)
	a, b := w.Device("A", Space, "hosur"), w.Device("B")
	b.Write("theirs", `"THEIRS"`)
	b.MustSync()
	a.Write("mine", `"MINE"`)
	var replies []string
	w.Inject(func(rw http.ResponseWriter, r *http.Request, s http.Handler) {
		r.Header.Del("Accept-Encoding")
		reply := Answer(r, s)
		replies = append(replies, reply.Body.String())
		Deliver(rw, reply, Whole)
	})
	a.MustSync()
	a.MustSync()
	Want(t, "requests", len(replies), 2)
	Want(t, "values in the reply", fmt.Sprint(strings.Contains(replies[0], "THEIRS"), strings.Contains(replies[0], "MINE")), "true false")
	Want(t, "spaces in a reply with no news", strings.Contains(replies[1], "spaces"), false)
}

func TestPagesGoByBytesInOrderOfLastChange(t *testing.T) {
	w := New(t)
	x, first := w.Raw("X"), Version("X", "a", "1")
	x.Push(first, Version("X", "b", "1"), Version("X", "c", "1"), Version("X", "a", "2", first))
	var keys string
	for news := (wire.SpaceReply{More: true}); news.More; {
		news = x.Sync(wire.SyncRequest{Page: 1, Spaces: map[string]wire.SpaceRequest{Space: {Cursor: news.Cursor}}}).Spaces[Space]
		Want(t, "records in a page of one byte", len(news.Records), 1)
		keys += string(record.At(json.RawMessage(news.Records[0].Versions[0]), "/key"))
	}
	Want(t, "keys", keys, `"b""c""a"`)
}

func TestWaitingEnds(t *testing.T) {
	for name, end := range map[string]func(*World, *Raw){
		`"records"`: func(_ *World, other *Raw) { other.Push(Version("Y", "r", "1")) },
		`"hosur"`: func(w *World, _ *Raw) { // as an admin command does, from outside
			admin := Must(server.Open(w.Dir, server.Options{}))
			OK(errors.Join(admin.Grant(t.Context(), "X", "hosur", server.Read), admin.Close()))
		},
		`"revoked"`:      func(w *World, _ *Raw) { OK(w.Revoke(t.Context(), "X")) },
		`{"nonce":"n1"}`: func(w *World, _ *Raw) { w.Drain() },
	} {
		w := New(t)
		x, other := w.Raw("X"), w.Raw("Y")
		replied := make(chan []byte)
		go func() {
			_, _, reply := x.Post(wire.SyncPath, []byte(`{"nonce":"n1","wait":60,"spaces":{"kolar":{"access":"write"}}}`))
			replied <- reply
		}()
		for Must(w.Devices(t.Context()))[0].LastSync.IsZero() { // until the request is in
		}
		end(w, other)
		select {
		case reply := <-replied:
			WantErr(t, errors.New(string(reply)), nil, name)
		case <-time.After(30 * time.Second):
			t.Fatalf("still waiting for %s", name)
		}
	}
}

func FuzzEndpoints(f *testing.F) {
	first := Version("X", "r", `{"a":1}`)
	for _, v := range []record.Version{first, Version("Y", "r", `{"b":1}`), Version("X", "r", "", first)} {
		f.Add(fmt.Appendf(nil, `{"nonce":"n","now":1,"page":9,"spaces":{"kolar":{"access":"write","versions":[%s]}}}`, Must(wire.Marshal(v))))
	}
	f.Add([]byte(`{"spaces":{"hosur":{"cursor":"1.2.x","waiting":["a"],"versions":[{"id":"x"}]}}}`))
	f.Add([]byte(`{"code":"c","token":"0123456789012345678901","name":"X","server":"s"}`))

	s := Must(server.Open(f.TempDir(), server.Options{Logger: slog.New(slog.DiscardHandler)}))
	defer s.Close()
	s.Drain() // so that no input waits
	const token = "abcdefghijklmnopqrstuvwxyz"
	post := func(path string, body []byte) *httptest.ResponseRecorder {
		r := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))
		r.Header.Set("Authorization", "Bearer "+token)
		return Answer(r, s)
	}
	link := Must(s.AddDevice(f.Context(), server.Enrolment{Name: "X", URL: "http://h", Spaces: map[string]server.Access{Space: server.Write}}))
	joined := post(wire.JoinPath, Must(wire.Marshal(wire.JoinRequest{Code: Must(wire.ParseLink(link)).Code, Token: token})))
	Want(f, "joining", joined.Code, 200)

	f.Fuzz(func(t *testing.T, body []byte) {
		for _, path := range []string{wire.SyncPath, wire.JoinPath} {
			if reply := post(path, body); reply.Code >= 500 || !json.Valid(reply.Body.Bytes()) {
				t.Fatalf("%s answers %d %s", path, reply.Code, reply.Body)
			}
		}
	})
}
