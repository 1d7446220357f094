package logs

import (
	"bytes"
	"io"
	"strings"
	"unicode"
)

// escapeStripper drops terminal escape sequences and control characters other
// than tab and newline, wherever the writes divide them.
type escapeStripper struct {
	out   io.Writer
	state escapeState
}

func (s *escapeStripper) Write(p []byte) (int, error) {
	plain := make([]byte, 0, len(p))
	for _, b := range p {
		if b == '\n' || s.state == inText && (b == '\t' || b >= ' ' && b != del) {
			plain = append(plain, b)
		}
		s.state = s.state.after(b)
	}
	_, err := s.out.Write(plain)
	return len(p), err
}

// escapeState is a position in the ECMA-48 grammar of escape sequences.
type escapeState int

const (
	inText     escapeState = iota
	inEscape               // After ESC.
	inSequence             // After ESC [, as in a colour.
	inString               // After ESC ] and the like, as in a title or link.
)

const (
	bell   = 0x07
	escape = 0x1b
	del    = 0x7f
)

func (s escapeState) after(b byte) escapeState {
	switch {
	case b == '\n': // A sequence that never ends must not swallow the log.
		return inText
	case b == escape:
		return inEscape
	case s == inEscape && b == '[':
		return inSequence
	case s == inEscape && strings.IndexByte("]PX^_", b) >= 0:
		return inString
	case s == inEscape && b >= '0', s == inSequence && b >= '@', s == inString && b == bell:
		return inText
	}
	return s
}

// lineCutter passes on whole lines of valid text, each cut to MaxLineBytes.
type lineCutter struct {
	out  io.Writer
	line []byte // Holds one byte too many if the line is to be cut.
}

func (c *lineCutter) Write(p []byte) (int, error) {
	var finished []byte
	for piece := range bytes.Lines(p) {
		text, ends := bytes.CutSuffix(piece, []byte("\n"))
		c.line = append(c.line, text[:min(len(text), MaxLineBytes+1-len(c.line))]...)
		if ends {
			finished = append(append(finished, presentable(c.line)...), '\n')
			c.line = c.line[:0]
		}
	}
	if len(finished) == 0 {
		return len(p), nil
	}
	_, err := c.out.Write(finished)
	return len(p), err
}

// flush ends a last line that has no newline.
func (c *lineCutter) flush() error {
	if len(c.line) == 0 {
		return nil
	}
	_, err := c.Write([]byte("\n"))
	return err
}

func presentable(line []byte) []byte {
	// Map turns bytes that are not UTF-8 into the replacement character too.
	line = bytes.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, line)
	if len(line) <= MaxLineBytes {
		return line
	}
	const ellipsis = "…"
	return append(bytes.ToValidUTF8(line[:MaxLineBytes-len(ellipsis)], nil), ellipsis...)
}
