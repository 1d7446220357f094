package providertest

import (
	"bytes"
	"net/http"
	"strings"
)

// Stall is [Hang] for a streamed reply that stops after the [Greeting]'s first word.
func Stall() *Hold {
	hold := Hang()
	hold.midway = true
	return hold
}

// stalling waits once it has flushed the event that holds the first word.
type stalling struct {
	http.ResponseWriter
	wait  func() bool
	isDue bool
}

func (s *stalling) Write(data []byte) (int, error) {
	firstWord, _, _ := strings.Cut(Greeting, " ")
	s.isDue = s.wait != nil && bytes.Contains(data, []byte(firstWord))
	return s.ResponseWriter.Write(data)
}

func (s *stalling) Flush() {
	_ = http.NewResponseController(s.ResponseWriter).Flush()
	if s.isDue {
		s.wait()
		s.wait = nil
	}
}
