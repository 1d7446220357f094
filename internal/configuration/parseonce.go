package configuration

import (
	"sync/atomic"
	"weak"

	"berth/internal/jsondoc"
)

// longText is where parsing again begins to cost more than a page does.
const longText = 8 << 10

type parsed struct {
	text string
	doc  *jsondoc.Doc
	err  error
}

// lastLong is weak, so it keeps a text no longer than any other garbage lasts.
var lastLong atomic.Pointer[weak.Pointer[parsed]]

// parseOnce spares the steps of one request, which each start from the text,
// from each building the same large tree.
func parseOnce(text string) (*jsondoc.Doc, error) {
	if len(text) < longText {
		return jsondoc.Parse(text)
	}
	if last := lastLong.Load(); last != nil {
		if p := last.Value(); p != nil && p.text == text {
			return p.doc, p.err
		}
	}
	doc, err := jsondoc.Parse(text)
	lastLong.Store(new(weak.Make(&parsed{text, doc, err})))
	return doc, err
}
