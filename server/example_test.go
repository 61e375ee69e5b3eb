package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/causeway/causeway/server"
)

// The server is an http.Handler, and can live under a path of a larger site.
func Example() {
	dir, _ := os.MkdirTemp("", "causeway")
	defer os.RemoveAll(dir)
	s, err := server.Open(dir, server.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer s.Close()

	mux := http.NewServeMux()
	mux.Handle("/notes/", http.StripPrefix("/notes", s))
	site := httptest.NewServer(mux)
	defer site.Close()

	link, err := s.AddDevice(context.Background(), server.Enrolment{
		Name:   "A",
		Spaces: map[string]server.Access{"kolar": server.Write},
		URL:    site.URL + "/notes",
	})
	fmt.Println(strings.HasPrefix(link, site.URL+"/notes/join#"), err)
	// Output: true <nil>
}
