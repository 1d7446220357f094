package gateway

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"

	"berth/internal/fault"
	"berth/internal/redact"
)

// reply passes on what a provider sent, with the key masked and the usage counted.
type reply struct {
	mask *redact.Redactor
	// meter is nil unless the request is a model call.
	meter *meter

	body    io.Closer
	pieces  *bufio.Scanner
	pending string
	// opening is the reply's first byte that is not white space, once that has come.
	opening string
}

// watch takes the place of the response's body.
func (r *reply) watch(response *http.Response) error {
	switch status := response.StatusCode; {
	case status < http.StatusOK, status/100 == 3 && status != http.StatusNotModified:
		// Handed on, a redirect would take the Agent's prompt elsewhere.
		return fault.New(fault.DependencyUnavailable, "The provider answered with a redirect, which Berth's Credential Gateway does not follow. Correct the source's address")
	case cmp.Or(response.Header.Get("Content-Encoding"), "identity") != "identity":
		return fault.New(fault.DependencyUnavailable, "The provider's answer is compressed in a way that Berth's Credential Gateway did not ask for")
	}
	r.mask = redact.New(keyOf(response.Request))
	response.Header.Del("Set-Cookie")
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = r.mask.String(value)
		}
	}
	// Masking changes the length. Without one, the proxy also flushes every write.
	response.Header.Del("Content-Length")
	response.ContentLength = -1

	r.body, r.pieces = response.Body, bufio.NewScanner(response.Body)
	r.pieces.Buffer(nil, maxBody)
	r.pieces.Split(r.cut)
	response.Body = trailerless{r, response}
	return nil
}

func (r *reply) Read(p []byte) (int, error) {
	if r.pending == "" {
		if !r.pieces.Scan() {
			return 0, cmp.Or(r.pieces.Err(), io.EOF)
		}
		piece := r.pieces.Text()
		if r.isOneObject() {
			r.meter.readWhole(piece)
		} else if r.meter != nil {
			r.meter.readLines(piece)
		}
		r.pending = r.mask.String(piece)
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// trailerless drops the trailers, which arrive too late to be masked with the headers.
type trailerless struct {
	*reply
	response *http.Response
}

func (t trailerless) Close() error {
	err := t.body.Close()
	t.response.Trailer = nil
	return err
}

// isOneObject tells a model's whole reply from a stream. It goes by the bytes,
// since some providers send a stream with the wrong type or with none.
func (r *reply) isOneObject() bool { return r.meter != nil && r.opening == "{" }

// cut keeps together a reply that is one object.
func (r *reply) cut(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if text := bytes.TrimLeft(data, " \t\r\n"); r.opening == "" && len(text) > 0 {
		r.opening = string(text[:1])
	}
	if r.isOneObject() {
		return whole(data, atEOF)
	}
	return events(data, atEOF)
}

// events cuts a stream after each event, or else after its last whole line. A
// key has no line break, so it is never split, and a client can use no less.
func events(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	if blank := bytes.Index(data, []byte("\n\n")); blank >= 0 {
		end = blank + 2
	}
	if end == 0 {
		return whole(data, atEOF)
	}
	return end, data[:end], nil
}

func whole(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	return len(data), data, nil
}
