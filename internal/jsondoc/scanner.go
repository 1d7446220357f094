package jsondoc

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"berth/internal/fault"
)

// lineBreaks are the characters that end a line, once CR is gone.
const lineBreaks = "\n\u2028\u2029"

// scanner reads tokens from text that has LF line ends.
type scanner struct {
	text       string
	pos        int
	sawComment bool
}

// gap describes the space and comments between two tokens.
type gap struct {
	lineBreak int // the first one outside a comment, or zero
	tail      int // the end of the last comment, or else where the gap begins
}

func (s *scanner) rest() string { return s.text[s.pos:] }

func (s *scanner) atEnd() bool { return s.pos == len(s.text) }

// peek returns the next byte, or zero at the end.
func (s *scanner) peek() byte {
	if s.atEnd() {
		return 0
	}
	return s.text[s.pos]
}

// take moves past word if it comes next.
func (s *scanner) take(word string) bool {
	found := strings.HasPrefix(s.rest(), word)
	if found {
		s.pos += len(word)
	}
	return found
}

// takeAny moves past the next byte if it is in set.
func (s *scanner) takeAny(set string) bool {
	found := strings.IndexByte(set, s.peek()) >= 0
	if found {
		s.pos++
	}
	return found
}

// takeAll moves past a run of bytes that are in set and returns it.
func (s *scanner) takeAll(set string) string {
	start := s.pos
	for strings.IndexByte(set, s.peek()) >= 0 {
		s.pos++
	}
	return s.text[start:s.pos]
}

// skipGap moves to the next token. It stops at a comment that never ends,
// which [scanner.expected] then explains.
func (s *scanner) skipGap() gap {
	skipped := gap{tail: s.pos}
	for {
		switch c := s.peek(); {
		case c == '\n' && skipped.lineBreak == 0:
			skipped.lineBreak = s.pos
			s.pos++
		case c == ' ' || '\t' <= c && c <= '\f':
			s.pos++
		case c == '/' && s.skipComment():
			s.sawComment = true
			skipped.tail = s.pos
		case c < utf8.RuneSelf || !s.skipWideSpace():
			return skipped
		}
	}
}

func (s *scanner) skipComment() bool {
	if s.take("//") {
		length := strings.IndexAny(s.rest(), lineBreaks)
		if length < 0 {
			length = len(s.rest())
		}
		s.pos += length
		return true
	}
	body, opened := strings.CutPrefix(s.rest(), "/*")
	_, after, closed := strings.Cut(body, "*/")
	if opened && closed {
		s.pos = len(s.text) - len(after)
	}
	return opened && closed
}

func (s *scanner) skipWideSpace() bool {
	r, size := utf8.DecodeRuneInString(s.rest())
	found := r == '\uFEFF' || unicode.Is(unicode.Z, r)
	if found {
		s.pos += size
	}
	return found
}

// expected reports that something else stands where what should be.
func (s *scanner) expected(what string) error {
	next, _ := utf8.DecodeRuneInString(s.rest())
	switch {
	case s.atEnd():
		return s.failAt(s.pos, "the text ends too soon. Add %s", what)
	case strings.HasPrefix(s.rest(), "/*"):
		return s.failAt(s.pos, "this comment never ends. Close it with */")
	case strings.ContainsRune("“”‘’", next):
		return s.failAt(s.pos, "this is a curly quote. Use a straight one")
	}
	return s.failAt(s.pos, "expected %s", what)
}

func (s *scanner) failAt(offset int, format string, args ...any) error {
	before := s.text[:offset]
	line := 1 + strings.Count(before, "\n")
	column := 1 + utf8.RuneCountInString(before[lineStart(s.text, offset):])
	return fault.Invalid("", "Line %d, column %d: %s", line, column, fmt.Sprintf(format, args...))
}

func (s *scanner) checkEncoding() error {
	if utf8.ValidString(s.text) {
		return nil
	}
	for offset := 0; ; {
		r, size := utf8.DecodeRuneInString(s.text[offset:])
		if r == utf8.RuneError && size == 1 {
			return s.failAt(offset, "this is not UTF-8 text. Save it as UTF-8")
		}
		offset += size
	}
}

func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:offset], '\n') + 1
}
