package jsondoc

import (
	"math/big"
	"strconv"
	"strings"
)

const (
	decimalDigits = "0123456789"
	hexDigits     = "0123456789abcdefABCDEF"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number reads a number and respells only what strict JSON lacks: a plus sign,
// hexadecimal, and a point with no digit on one side.
func (s *scanner) number() (token, error) {
	start := s.pos
	s.takeAny("+-")
	sign := strings.TrimPrefix(s.text[start:s.pos], "+")

	var magnitude string
	switch {
	case s.take("Infinity") || s.take("NaN"):
		return token{}, nil
	case s.take("0x") || s.take("0X"):
		magnitude = s.hexadecimal()
	default:
		magnitude = s.decimal()
	}
	if magnitude == "" {
		return token{}, s.failAt(start, "this is not a number that JSON can read. Correct it, or put it in quotes")
	}
	if _, overflow := strconv.ParseFloat(magnitude, 64); overflow == nil {
		return token{strict: sign + magnitude}, nil
	}
	return token{}, nil
}

// hexadecimal returns the digits that come next in base ten, or "" if none do.
func (s *scanner) hexadecimal() string {
	// This many digits overflow already, and converting more only costs time.
	const enough = 257
	digits := s.takeAll(hexDigits)
	if digits == "" {
		return ""
	}
	digits = strings.TrimLeft(digits, "0")
	n, _ := new(big.Int).SetString("0"+digits[:min(len(digits), enough)], 16)
	return n.String()
}

// decimal returns the unsigned number that comes next, or "" if it is malformed.
func (s *scanner) decimal() string {
	whole, fraction := s.takeAll(decimalDigits), ""
	if s.take(".") {
		fraction = s.takeAll(decimalDigits)
	}
	exponentStart := s.pos
	if s.takeAny("eE") {
		s.takeAny("+-")
		if s.takeAll(decimalDigits) == "" {
			return ""
		}
	}
	exponent := s.text[exponentStart:s.pos]

	switch {
	case whole == "" && fraction == "", len(whole) > 1 && whole[0] == '0':
		return ""
	case whole == "":
		return "0." + fraction + exponent
	case fraction == "":
		return whole + exponent
	}
	return whole + "." + fraction + exponent
}
