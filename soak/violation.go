package soak

import "fmt"

// breach is a way to break a promise.
type breach string

const (
	lostWrite    breach = "lost write"
	notWhole     breach = "neither whole nor absent"
	orphan       breach = "orphan"
	falseSuccess breach = "false success"
	leak         breach = "leaked Secret"
	stuck        breach = "work that does not end"
	unexplained  breach = "unexplained failure"
)

type violation struct {
	breach   breach
	evidence string
}

func violated(b breach, format string, args ...any) violation {
	return violation{b, fmt.Sprintf(format, args...)}
}

// notice keeps a violation for the next inspection.
func (s *site) notice(b breach, format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noticed = append(s.noticed, violated(b, format, args...))
}

func (s *site) takeNoticed() (found []violation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found, s.noticed = s.noticed, nil
	return found
}
