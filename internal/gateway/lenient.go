package gateway

import (
	"bytes"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// maxRefusal is as much of a refusal as is searched for its cause.
const maxRefusal = 16 << 10

// lenient sends a call once more, without stream_options, to a provider that
// refuses that field. Mistral is one, and reports its usage unasked.
type lenient struct {
	next http.RoundTripper
	call []byte
}

func (l lenient) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(r)
	if err != nil || !refusesStreamOptions(response) || !gjson.GetBytes(l.call, streamOptions).Exists() {
		return response, err
	}
	_ = response.Body.Close() // Nothing more is wanted of it.
	plain, err := sjson.DeleteBytes(l.call, streamOptions)
	if err != nil {
		return nil, err
	}
	again := r.Clone(r.Context())
	setBody(again, plain)
	return l.next.RoundTrip(again)
}

// refusesStreamOptions leaves the response's body to be read from its start.
func refusesStreamOptions(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest && response.StatusCode != http.StatusUnprocessableEntity {
		return false
	}
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // The next read fails again.
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	return bytes.Contains(start, []byte(streamOptions))
}
