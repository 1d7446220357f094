package provider

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// reply is what a provider sent back.
type reply struct {
	status   int
	location string
	// body holds the first telling event if the reply was streamed.
	body     []byte
	streamed bool
	// cut is set if there was more than Berth reads.
	cut bool
}

func readReply(response *http.Response, limit int64) (reply, error) {
	r := reply{status: response.StatusCode, location: response.Header.Get("Location")}
	limited := &io.LimitedReader{R: response.Body, N: limit + 1}
	body := bufio.NewReader(limited)

	var err error
	if r.streamed = isEventStream(response.Header, body); r.streamed {
		r.body, err = firstEvent(body, limit)
	} else {
		r.body, err = io.ReadAll(body)
	}
	r.body = bytes.TrimSpace(r.body)
	r.cut = limited.N == 0
	return r, err
}

// isEventStream also looks at the body, since the simple servers that stream
// whatever they are asked do not always say so.
func isEventStream(header http.Header, body *bufio.Reader) bool {
	start, _ := body.Peek(len("event:"))
	if bytes.HasPrefix(start, []byte("data:")) || bytes.HasPrefix(start, []byte("event:")) {
		return true
	}
	return strings.HasPrefix(header.Get("Content-Type"), "text/event-stream") && !bytes.HasPrefix(start, []byte("{"))
}

// firstEvent returns the data of the first event that shows how the call went,
// without waiting for the stream to end.
func firstEvent(stream io.Reader, limit int64) ([]byte, error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, int(limit))
	var latest []byte
	for lines.Scan() {
		data, isData := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if !isData {
			continue
		}
		latest = bytes.Clone(data)
		// OpenAI opens a response before it looks at the account's quota.
		if kind := fields(data)["type"]; kind != "response.created" && kind != "response.in_progress" {
			break
		}
	}
	return latest, lines.Err()
}

// fields returns the members of a JSON object, or nil for anything else.
func fields(data []byte) map[string]any {
	var object map[string]any
	_ = json.Unmarshal(data, &object)
	return object
}

// errorStatus reports whether the reply is an error, and with which status.
// Gateways that send their headers before the model starts have to put the
// error inside a 200, often with the real status as its code.
func (r reply) errorStatus() (status int, failed bool) {
	if r.status >= http.StatusMultipleChoices {
		return r.status, true
	}
	document := fields(r.body)
	switch inner := document["error"].(type) {
	case string:
		return r.status, inner != ""
	case map[string]any:
		if code, ok := inner["code"].(float64); ok && code >= 400 && code < 600 {
			return int(code), true
		}
		return r.status, len(inner) > 0
	default:
		return r.status, document["type"] == "error" || document["type"] == "response.failed" || document["object"] == "error"
	}
}

// isPage goes by the body, because some servers label everything text/html.
func (r reply) isPage() bool {
	return bytes.HasPrefix(bytes.TrimLeft(r.body, "\ufeff \r\n"), []byte("<"))
}
