package order

import (
	"bufio"
	"context"
	"crypto/ed25519"
	crand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/causeway/causeway/internal/clocktest"
	"github.com/causeway/causeway/lamport"
	"github.com/causeway/causeway/vclock"
)

func listen() net.Listener { return Must(net.Listen("tcp", "127.0.0.1:0")) }

// configs returns those of a group on loopback.
func configs(names ...string) []Config {
	all, members := make([]Config, len(names)), map[string]string{}
	for i, name := range names {
		all[i] = Config{Self: name, Members: members, Listener: listen()}
		members[name] = all[i].Listener.Addr().String()
	}
	return all
}

func start(t *testing.T, config Config) *Node {
	n := Must(Start(config))
	t.Cleanup(func() { check(n.Close()) })
	return n
}

// eventually repeats a call that must give up, until its error says the phrase.
func eventually(t *testing.T, phrase string, call func(context.Context) error) {
	t.Helper()
	var err error
	for range 1000 {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		err = call(ctx)
		cancel()
		if _, ok := errors.AsType[*WaitError](err); !ok || !errors.Is(err, context.DeadlineExceeded) {
			break
		} else if strings.Contains(err.Error(), phrase) {
			return
		}
	}
	t.Fatalf("got %v, want a wait with %q", err, phrase)
}

func locking(n *Node) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := n.Lock(ctx)
		return err
	}
}

func TestCancelledRequestIsWithdrawn(t *testing.T) {
	t.Parallel()
	group := configs(names...)
	a, b := start(t, group[0]), start(t, group[1])
	eventually(t, "waiting for c", locking(a))
	c := start(t, group[2])

	first := Must(b.Lock(t.Context()))
	eventually(t, "waiting for b", locking(a))
	check(b.Unlock(first))
	if second := Must(c.Lock(t.Context())); second.Compare(first) <= 0 || b.Unlock(first) == nil {
		t.Errorf("%s follows %s, or one lock is released twice", second, first)
	}
}

func TestFlushEndsWhenTheOtherCloses(t *testing.T) {
	t.Parallel()
	for range 20 {
		group := configs("a", "b")
		a, b := start(t, group[0]), start(t, group[1])
		check(b.Unlock(Must(b.Lock(t.Context()))))
		check(errors.Join(b.Flush(t.Context()), a.Flush(t.Context()), a.Broadcast(t.Context(), nil)))
		Must(b.Deliver(t.Context()))
		check(errors.Join(b.Close(), a.Broadcast(t.Context(), nil)))
		if err := a.Flush(t.Context()); err == nil || !strings.Contains(err.Error(), "has gone, waiting for b") {
			t.Fatalf("got %v", err)
		}
	}
}

func TestStampThatTheClockRefusesComesAgain(t *testing.T) {
	t.Parallel()
	group := configs("a", "b")
	group[0].Clock, group[1].Clock = Must(lamport.New("a", lamport.Options{MaxJump: 10})), Must(lamport.New("b", lamport.Options{Above: 20}))
	a, b := start(t, group[0]), start(t, group[1])
	Must(b.Append(t.Context(), nil))
	eventually(t, "too far ahead", func(ctx context.Context) error {
		_, err := a.Next(ctx)
		return err
	})
	for range 20 {
		Must(group[0].Clock.Tick())
	}
	if e := Must(a.Next(t.Context())); e.Stamp.Node != "b" {
		t.Errorf("got %+v", e)
	}
}

func TestRestartedMemberIsNamedAndGetsNothing(t *testing.T) {
	t.Parallel()
	group := configs(names...)
	a, _, c := start(t, group[0]), start(t, group[1]), start(t, group[2])
	Must(c.Lock(t.Context()))
	check(c.Close())
	eventually(t, "refused", locking(a))

	group[2].Listener = nil
	c = start(t, group[2])
	eventually(t, "waiting for c; c restarted", locking(a))
	eventually(t, "c restarted", locking(c))
}

func TestTokensRiseOverARestartOfAllWithDurableClocks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var last lamport.Stamp
	for life := range 2 {
		var nodes []*Node
		group := configs("a", "b")
		for i := range group {
			group[i].Clock = Must(lamport.Open(filepath.Join(dir, group[i].Self), group[i].Self, lamport.Options{Lease: 3}))
			nodes = append(nodes, start(t, group[i]))
		}
		for range 10 * (1 - life) { // a runs ahead, and b goes first next time
			Must(group[0].Clock.Tick())
		}
		token := Must(nodes[life].Lock(t.Context()))
		if token.Compare(last) <= 0 {
			t.Errorf("%s follows %s", token, last)
		}
		last = token
		for i, n := range nodes {
			check(errors.Join(n.Close(), group[i].Clock.Close()))
		}
	}
}

// authority returns a function that issues TLS settings for a name.
func authority() func(name string) *tls.Config {
	public, key, _ := ed25519.GenerateKey(nil)
	template := func(name string) *x509.Certificate {
		return &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour),
			IsCA: name == "ca", BasicConstraintsValid: true,
		}
	}
	root := Must(x509.ParseCertificate(Must(x509.CreateCertificate(crand.Reader, template("ca"), template("ca"), public, key))))
	roots := x509.NewCertPool()
	roots.AddCert(root)
	return func(name string) *tls.Config {
		public, own, _ := ed25519.GenerateKey(nil)
		signed := Must(x509.CreateCertificate(crand.Reader, template(name), root, public, key))
		return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: own}}}
	}
}

func TestTLSAdmitsOnlyTheMemberThatACertificateNames(t *testing.T) {
	issue := authority()
	outsider := authority()("b")
	outsider.RootCAs = issue("b").RootCAs
	for phrase, settings := range map[string]*tls.Config{
		"": issue("b"), "valid for c, not b": issue("c"), "unknown certificate authority": outsider, "no welcome": nil,
	} {
		t.Run(phrase, func(t *testing.T) {
			t.Parallel()
			group := configs("a", "b")
			group[0].TLS, group[1].TLS = issue("a"), settings
			a, b := start(t, group[0]), start(t, group[1])
			check(b.Broadcast(t.Context(), []byte("hello")))
			if phrase == "" {
				check(b.Flush(t.Context()))
				if got := Must(a.Deliver(t.Context())); string(got.Data) != "hello" {
					t.Errorf("got %+v", got)
				}
				return
			}
			eventually(t, phrase, b.Flush)
			eventually(t, "no member in particular", func(ctx context.Context) error {
				_, err := a.Deliver(ctx)
				return err
			})
		})
	}
}

// cutter forwards to an address, and cuts each connection after a random number of bytes.
func cutter(t *testing.T, seed uint64, to string, cuts *atomic.Int64) string {
	listener, random := listen(), rand.New(rand.NewPCG(seed, 0))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			limit := 20 + random.Int64N(6000)
			go func() {
				defer near.Close()
				if far, err := net.Dial("tcp", to); err == nil {
					defer far.Close()
					go func() { _, _ = io.Copy(near, far) }()
					if _, err := io.CopyN(far, near, limit); err == nil {
						cuts.Add(1)
					}
				}
			}()
		}
	}()
	return listener.Addr().String()
}

const (
	memberVariable = "CAUSEWAY_TEST_MEMBER"
	rounds         = 25
)

// member is a process of TestThreeProcessesWithConnectionsCut. It says where it
// listens, hears where the others are, and stays until its input ends.
func member(self, counterFile string) {
	ctx, config, input := context.Background(), Config{Self: self, Listener: listen()}, json.NewDecoder(os.Stdin)
	fmt.Println(config.Listener.Addr())
	check(input.Decode(&config.Members))
	n := Must(Start(config))
	for round := range rounds {
		Must(n.Append(ctx, fmt.Append(nil, round)))
		check(n.Broadcast(ctx, []byte{byte(round)}))
		token := Must(n.Lock(ctx))
		check(os.Mkdir(counterFile+".held", 0o700)) // fails if another is inside
		check(os.WriteFile(counterFile, fmt.Appendln(Must(os.ReadFile(counterFile)), token), 0o600))
		check(errors.Join(os.Remove(counterFile+".held"), n.Unlock(token)))
	}
	var seen vclock.Vector
	for range 3 * rounds {
		e, b := Must(n.Next(ctx)), Must(n.Deliver(ctx))
		if seen = Must(seen.Tick(b.From)); b.Vector.Compare(seen)&vclock.After != 0 || seen.Get(b.From) != uint64(b.Data[0])+1 {
			panic(fmt.Sprint(b, " is out of order"))
		}
		fmt.Printf("%s=%s ", e.Stamp, e.Data)
	}
	fmt.Println()
	_ = input.Decode(new(any))
	os.Exit(0)
}

func TestThreeProcessesWithConnectionsCut(t *testing.T) {
	if self, file, ok := strings.Cut(os.Getenv(memberVariable), " "); ok {
		member(self, file)
	}
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	file := filepath.Join(t.TempDir(), "tokens")
	check(os.WriteFile(file, nil, 0o600))

	var cuts atomic.Int64
	var inputs []io.WriteCloser
	var outputs []*bufio.Reader
	members := map[string]string{}
	for i, name := range names {
		process := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		process.Env, process.Stderr = append(os.Environ(), memberVariable+"="+name+" "+file), os.Stderr
		inputs, outputs = append(inputs, Must(process.StdinPipe())), append(outputs, bufio.NewReader(Must(process.StdoutPipe())))
		check(process.Start())
		t.Cleanup(func() { _ = process.Wait() })
		members[name] = cutter(t, uint64(i), strings.TrimSpace(Must(outputs[i].ReadString('\n'))), &cuts)
	}
	for _, input := range inputs {
		check(json.NewEncoder(input).Encode(members))
	}
	var logs []string
	for _, output := range outputs {
		logs = append(logs, Must(output.ReadString('\n')))
	}

	var tokens []lamport.Stamp
	for token := range strings.FieldsSeq(string(Must(os.ReadFile(file)))) {
		tokens = append(tokens, Must(lamport.Parse(token)))
	}
	if len(slices.Compact(logs)) != 1 || len(tokens) != 3*rounds || !slices.IsSortedFunc(tokens, lamport.Stamp.Compare) || cuts.Load() < 10 {
		t.Errorf("after %d cuts, the logs are %q and the tokens %v", cuts.Load(), logs, tokens)
	}
}
