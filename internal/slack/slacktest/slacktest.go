// Package slacktest stands in for the two methods of Slack's Web API that list
// a workspace: users.list and conversations.list. It is written from Slack's
// documentation, and has never been compared with Slack itself.
package slacktest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// BotToken is the only token that a Server accepts.
const BotToken = "xoxb-stand-in-7c41e09b"

// Person is a member of the workspace.
type Person struct {
	ID, Name, DisplayName string
	Deleted, Bot          bool
}

// Channel is a channel that the bot can see.
type Channel struct {
	ID, Name          string
	Private, Archived bool
}

// Server is one workspace on a loopback port. At first it holds only Slackbot,
// and its token has every scope.
type Server struct {
	// URL is the Web API's address. BotToken repeats the constant.
	URL, BotToken string

	server *httptest.Server
	closed chan struct{}

	mu       sync.Mutex
	people   []Person
	channels []Channel
	calls    int
	pageSize int
	lacking  []string
	revoked  bool
	// trouble may answer a call, given its number, in the workspace's place.
	trouble func(call int, w http.ResponseWriter, r *http.Request) (answered bool)
}

// New starts a Server that ends with the test.
func New(tb testing.TB) *Server {
	s := Start()
	tb.Cleanup(s.Close)
	return s
}

// Start starts a Server that the caller must close.
func Start() *Server {
	s := &Server{BotToken: BotToken, closed: make(chan struct{}), pageSize: maxLimit}
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = s.server.URL + "/api/"
	return s
}

// Close ends held calls and stops the Server.
func (s *Server) Close() {
	close(s.closed)
	s.server.Close()
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Numbered is the i-th person that [Server.SetPeople] makes, from 1.
func Numbered(i int) Person {
	return Person{ID: fmt.Sprintf("U%010d", i), Name: fmt.Sprintf("Person %05d", i)}
}

// SetPeople replaces the members with n numbered people.
func (s *Server) SetPeople(n int) {
	people := make([]Person, n)
	for i := range people {
		people[i] = Numbered(i + 1)
	}
	s.locked(func() { s.people = people })
}

// AddPeople lists more members, after the others.
func (s *Server) AddPeople(people ...Person) {
	s.locked(func() { s.people = append(s.people, people...) })
}

// AddChannels lists more channels, after the others.
func (s *Server) AddChannels(channels ...Channel) {
	s.locked(func() { s.channels = append(s.channels, channels...) })
}

// SetPageSize makes pages shorter than was asked, as Slack may.
func (s *Server) SetPageSize(n int) { s.locked(func() { s.pageSize = n }) }

// WithoutScopes makes the token lack just these scopes.
func (s *Server) WithoutScopes(scopes ...string) { s.locked(func() { s.lacking = scopes }) }

// RejectToken answers every later call with invalid_auth.
func (s *Server) RejectToken() { s.locked(func() { s.revoked = true }) }

// Calls counts the calls so far, whatever their answer.
func (s *Server) Calls() (n int) {
	s.locked(func() { n = s.calls })
	return n
}
