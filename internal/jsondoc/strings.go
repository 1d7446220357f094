package jsondoc

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// quoted reads a string in either kind of quotes. Without escapes, the usual
// case, its content is a slice of the text.
func (s *scanner) quoted() (token, error) {
	start, quote := s.pos, s.peek()
	s.pos++
	var (
		unescaped []byte
		copied    = s.pos
		strict    = quote == '"'
	)
	for s.peek() != quote {
		switch c := s.peek(); {
		case s.atEnd() || c == '\n':
			return token{}, s.failAt(start, "this string does not end on its line. Add the closing quote")
		case c == '\\':
			unescaped = append(unescaped, s.text[copied:s.pos]...)
			meaning, inJSON, err := s.escape()
			if err != nil {
				return token{}, err
			}
			unescaped = append(unescaped, meaning...)
			copied, strict = s.pos, strict && inJSON
		default:
			strict = strict && c >= ' '
			s.pos++
		}
	}
	read := token{text: s.text[copied:s.pos]}
	s.pos++
	if unescaped != nil {
		read.text = string(unescaped) + read.text
	}
	if strict {
		read.strict = s.text[start:s.pos]
	}
	return read, nil
}

// escape reads a backslash and what follows, and reports whether strict JSON
// has that escape too.
func (s *scanner) escape() (meaning string, inJSON bool, err error) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	start := s.pos
	s.pos++
	r, size := utf8.DecodeRuneInString(s.rest())
	s.pos += size

	switch i := strings.IndexRune(letters, r); {
	case i >= 0:
		return meanings[i : i+1], true, nil
	case r == 'u':
		if unit, ok := s.hex(4); ok {
			return string(s.completePair(unit)), true, nil
		}
	case r == 'x':
		if code, ok := s.hex(2); ok {
			return string(code), false, nil
		}
	case r == 'v':
		return "\v", false, nil
	case r == '0' && !isDigit(s.peek()):
		return "\x00", false, nil
	case strings.ContainsRune(lineBreaks, r):
		return "", false, nil
	case r < '0' || r > '9':
		return string(r), false, nil
	}
	return "", false, s.failAt(start, `this escape has no meaning. Write \\ for a backslash`)
}

func (s *scanner) hex(digits int) (rune, bool) {
	if len(s.rest()) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(s.rest()[:digits], 16, 16)
	if err != nil {
		return 0, false
	}
	s.pos += digits
	return rune(code), true
}

// completePair joins unit with the next escape if they are a surrogate pair.
func (s *scanner) completePair(unit rune) rune {
	ahead := *s
	if !ahead.take(`\u`) {
		return unit
	}
	low, _ := ahead.hex(4)
	pair := utf16.DecodeRune(unit, low)
	if pair == unicode.ReplacementChar {
		return unit
	}
	*s = ahead
	return pair
}

// bareKey reads a key without quotes, which is a JavaScript identifier.
func (s *scanner) bareKey() (token, bool) {
	var name strings.Builder
	for {
		ahead := *s
		r, size := utf8.DecodeRuneInString(s.rest())
		if ahead.take(`\u`) {
			r, _ = ahead.hex(4)
		} else {
			ahead.pos += size
		}
		if !startsName(r) && (name.Len() == 0 || !continuesName(r)) {
			return token{text: name.String()}, name.Len() > 0
		}
		name.WriteRune(r)
		*s = ahead
	}
}

func startsName(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
}

func continuesName(r rune) bool {
	const nonJoiner, joiner = '\u200C', '\u200D'
	return r == nonJoiner || r == joiner || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
}
