package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"

	. "github.com/causeway/causeway/internal/clocktest"
)

var key = []byte("0123456789abcdef")

type service struct {
	*Tracer
	*slog.Logger
	lines, warnings bytes.Buffer
}

func newService(options Options) *service {
	s := &service{}
	options.Logger = slog.New(slog.NewTextHandler(&s.warnings, nil))
	s.Tracer = Must(New(options))
	s.Logger = slog.New(s.Tracer.Handler(slog.NewJSONHandler(&s.lines, nil)))
	return s
}

// clock logs a line, and returns its clock and any cause.
func (s *service) clock() string {
	s.lines.Reset()
	s.Info("")
	_, stamp, _ := strings.Cut(s.lines.String(), `"clock":`)
	return strings.NewReplacer(`"`, "", "}\n", "").Replace(stamp)
}

func want(t *testing.T, got, want any) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHandlerConforms(t *testing.T) {
	var s *service
	slogtest.Run(t, func(*testing.T) slog.Handler {
		s = newService(Options{Host: "a", Key: key})
		return s.Logger.Handler()
	}, func(t *testing.T) (line map[string]any) {
		Must(0, json.Unmarshal(s.lines.Bytes(), &line))
		want(t, fmt.Sprint(line["host"], " ", line["clock"]), "a a:1") // at the top, whatever the groups
		return line
	})
}

type logsWhenLogged struct{ *slog.Logger }

func (l logsWhenLogged) LogValue() slog.Value {
	l.Info("inner")
	return slog.Value{}
}

func TestOnlyLinesThatAreWrittenCount(t *testing.T) {
	s := newService(Options{Host: "a", Key: key})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			s.Debug("below the level")
			s.Info("outer", "value", logsWhenLogged{s.Logger})
			s.Send()
		})
	}
	group.Wait()
	want(t, s.clock(), "a:9")
}

func TestClockTravelsBothWaysHoweverTheHandlerReplies(t *testing.T) {
	for name, reply := range map[string]func(http.ResponseWriter){
		"nothing": func(http.ResponseWriter) {},
		"status":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusTeapot) },
		"body":    func(w http.ResponseWriter) { fmt.Fprint(w, "x") },
		"copy":    func(w http.ResponseWriter) { Must(w.(io.ReaderFrom).ReadFrom(strings.NewReader("x"))) },
		"flush":   func(w http.ResponseWriter) { Must(0, http.NewResponseController(w).Flush()) },
	} {
		for lamport, clocks := range map[bool]string{false: "b:1,a:1 a:2,b:1", true: "2,clock_cause:1@a 3,clock_cause:2@b"} {
			a, b := newService(Options{Host: "a", Key: key, Lamport: lamport}), newService(Options{Host: "b", Key: key, Lamport: lamport})
			served := make(chan string, 1)
			server := httptest.NewServer(b.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				served <- b.clock()
				reply(w)
			})))
			a.Info("calling")
			request := Must(http.NewRequest(http.MethodGet, server.URL, nil))
			response, err := a.Transport(nil).RoundTrip(request)
			Must(0, cmp.Or(err, response.Body.Close()))
			server.Close()
			want(t, fmt.Sprint(name, " ", <-served, " ", a.clock(), " ", len(request.Header)), name+" "+clocks+" 0")
		}
	}
}

func TestOrderPassesThroughAServiceThatLogsNothing(t *testing.T) {
	for lamport, clock := range map[bool]string{false: "c:1,a:1", true: "2,clock_cause:1@a"} {
		start := func(host string) *service { return newService(Options{Host: host, Key: key, Lamport: lamport}) }
		a, b, c := start("a"), start("b"), start("c")
		a.Info("")
		b.Receive(a.Send())
		c.Receive(b.Send())
		want(t, c.clock(), clock)
	}
}

func TestBadStampsAreCountedAndLoggedAndNeverFailARequest(t *testing.T) {
	outsider := newService(Options{Host: "x", Key: []byte("another key entirely")})
	outsider.Info("")
	for trust, stamps := range map[bool][]string{
		false: {outsider.Send(), "1;vector;x:1;", Must(New(Options{Host: "x", Key: key, Lamport: true})).Send()},
		true: {
			"nonsense", "2;vector;x:1;", "1;vector;x:-1;", "1;vector;\"x\n:1;", "1;vector;s:9999999999;", "1;vector;x:18446744073709551615;",
			"1;vector;x:1,y:1,z:1;", "1;vector;" + strings.Repeat("x:1,", 1000) + "x:1;",
		},
	} {
		options := Options{Host: "s", MaxHosts: 3, TrustCallers: trust}
		if !trust {
			options.Key = key
		}
		s := newService(options)
		handler := s.Middleware(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusAccepted) }))
		for _, stamp := range append(stamps, make([]string, 1000)...) {
			request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
			request.Header.Set(Header, stamp)
			handler.ServeHTTP(reply, request)
			want(t, fmt.Sprint(reply.Code, reply.Header()), "202 map[]")
		}
		want(t, s.clock(), "s:1")
		want(t, s.Stats(), Stats{Missing: 1000, Refused: uint64(len(stamps))})
		want(t, strings.Count(s.warnings.String(), "\n"), len(stamps)+16)
	}
}

func TestRestartedHostGoesOnAboveWhatOthersKnow(t *testing.T) {
	s := newService(Options{Host: "s", TrustCallers: true})
	s.Receive("1;vector;x:2,s:40;")
	want(t, s.clock(), "s:41,x:2")
}

func TestOptionsAreChecked(t *testing.T) {
	for _, options := range []Options{{Key: key}, {Host: "a b", Key: key}, {Host: "a"}, {Host: "a", Key: key[:5], TrustCallers: true}} {
		if _, err := New(options); err == nil {
			t.Errorf("%+v passed", options)
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add("1;vector;x:2,s:40;")
	f.Add("1;lamport;7@x;")
	f.Fuzz(func(t *testing.T, stamp string) {
		for _, lamport := range []bool{false, true} {
			s, next := newService(Options{Host: "s", TrustCallers: true, Lamport: lamport}), newService(Options{Host: "n", TrustCallers: true, Lamport: lamport})
			before := s.Send()
			if !s.Receive(stamp) && s.Send() != before || !next.Receive(s.Send()) && !strings.Contains(stamp, "n:") {
				t.Fatalf("%q leaves the clock at %q", stamp, s.Send())
			}
		}
	})
}
