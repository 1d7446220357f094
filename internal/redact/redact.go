// Package redact masks Secret values in text that Berth stores or shows.
//
// It guards against accidents, such as a runtime that logs its key. It cannot
// stop a program that sets out to disguise a value.
package redact

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a Secret was.
const Mask = "[redacted]"

// MinLength is the size in bytes of the shortest value that is masked. Masking
// "1" or "true" would ruin the text, and the gaps would give the value away.
const MinLength = 6

// Redactor masks a fixed set of values. It is safe for concurrent use.
type Redactor struct {
	forms []string
}

// New returns a Redactor for secrets. Each is also recognised when escaped for
// JSON or a URL, and line by line, since loggers put a prefix on every line.
func New(secrets ...string) *Redactor {
	var forms []string
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= MinLength {
			forms = append(forms, formsOf(secret)...)
		}
	}
	slices.Sort(forms)
	return &Redactor{forms: slices.Compact(forms)}
}

func formsOf(secret string) []string {
	asJSON, _ := json.Marshal(secret) // A string always encodes.
	quoted := strconv.Quote(secret)   // As JSON encoders that leave <, > and & alone write it.
	forms := []string{
		secret,
		strings.ReplaceAll(secret, "\r", ""),
		string(asJSON[1 : len(asJSON)-1]),
		quoted[1 : len(quoted)-1],
		url.QueryEscape(secret),
	}
	// OpenClaw shortens the keys that it knows to this, which still shows ten characters.
	if letters := []rune(secret); len(letters) >= 18 {
		forms = append(forms, string(letters[:6])+"…"+string(letters[len(letters)-4:]))
	}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= MinLength {
			forms = append(forms, line)
		}
	}
	return forms
}

// String masks a complete text.
func (r *Redactor) String(text string) string {
	masked, _ := r.mask(text, 0, len(text))
	return masked
}

// Growing masks a text that may still grow, such as a reply being streamed. It
// leaves off an ending that could turn out to be the start of a Secret.
func (r *Redactor) Growing(text string) string {
	masked, _ := r.mask(text, 0, r.settled(text))
	return masked
}

// mask renders text[:end], of which an earlier Mask already stands for the
// first covered bytes. It also returns how far its last Mask reaches past end.
func (r *Redactor) mask(text string, covered, end int) (masked string, overhang int) {
	var out strings.Builder
	for _, found := range r.find(text) {
		if found.start >= end {
			break
		}
		if found.start >= covered {
			out.WriteString(text[covered:found.start])
			out.WriteString(Mask)
		}
		covered = max(covered, found.end)
	}
	if covered < end {
		out.WriteString(text[covered:end])
	}
	return out.String(), max(covered-end, 0)
}

type span struct{ start, end int }

// find lists every occurrence in order, overlapping ones too: replacing one
// Secret after another would leave the rest of a second that shares its bytes.
func (r *Redactor) find(text string) []span {
	var spans []span
	for _, form := range r.forms {
		for from := 0; ; {
			offset := strings.Index(text[from:], form)
			if offset < 0 {
				break
			}
			spans = append(spans, span{from + offset, from + offset + len(form)})
			from += offset + 1
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return spans
}

// settled returns the length of text without its longest ending that is an
// unfinished Secret.
func (r *Redactor) settled(text string) int {
	end := len(text)
	for _, form := range r.forms {
		for start := max(len(text)-len(form)+1, 0); start < end; start++ {
			if strings.HasPrefix(form, text[start:]) {
				end = start
			}
		}
	}
	return end
}
