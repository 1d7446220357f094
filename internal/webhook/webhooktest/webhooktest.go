// Package webhooktest is a loopback receiver of webhooks. It checks a signature as
// the Standard Webhooks specification describes, without the library that signs,
// and a Slack message as Slack's documentation does.
package webhooktest

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const (
	// patience only turns a hang into a failure with a message.
	patience     = 2 * time.Minute
	tolerance    = 5 * time.Minute
	maxBlockText = 3000
)

// Receiver accepts what is posted to URL.
type Receiver struct {
	// URL ends in Token, which stands for the credential in a real one.
	URL, Token string

	tb       testing.TB
	requests chan Request

	mu      sync.Mutex
	answers []http.HandlerFunc
}

// Request is one attempt at a delivery.
type Request struct {
	Header http.Header
	Body   string
}

// New starts a receiver that answers 204, and ends with the test.
func New(tb testing.TB) *Receiver {
	tb.Helper()
	return start(tb, func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusNoContent) })
}

// NewSlack starts a receiver that answers as a Slack incoming webhook does.
func NewSlack(tb testing.TB) *Receiver {
	tb.Helper()
	return start(tb, func(w http.ResponseWriter, body string) {
		verdict := slackVerdict(body)
		if verdict != "ok" {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(w, verdict)
	})
}

func slackVerdict(body string) string {
	switch {
	case !gjson.Valid(body):
		return "invalid_payload"
	case gjson.Get(body, "text").Str == "":
		return "no_text"
	}
	for _, text := range gjson.Get(body, `[blocks.#.text.text,blocks.#.elements.#.text]|@flatten:{"deep":true}`).Array() {
		if length := utf8.RuneCountInString(text.Str); length == 0 || length > maxBlockText {
			return "invalid_blocks"
		}
	}
	return "ok"
}

func start(tb testing.TB, usual func(w http.ResponseWriter, body string)) *Receiver {
	tb.Helper()
	r := &Receiver{Token: rand.Text(), tb: tb, requests: make(chan Request, 1000)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /services/"+r.Token, func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		assert.Equal(tb, "application/json", request.Header.Get("Content-Type"))
		answer := r.nextAnswer()
		r.requests <- Request{request.Header, string(body)}
		if answer != nil {
			answer(w, request)
		} else {
			usual(w, string(body))
		}
	})
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL + "/services/" + r.Token
	return r
}

// Answer has the next requests answered in these ways, one each.
func (r *Receiver) Answer(answers ...http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers = append(r.answers, answers...)
}

func (r *Receiver) nextAnswer() (answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.answers) > 0 {
		answer, r.answers = r.answers[0], r.answers[1:]
	}
	return answer
}

// With is an answer. header alternates names and values.
func With(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Silence answers nothing for as long as the sender waits.
func Silence(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Next waits for the oldest request that it has not returned yet.
func (r *Receiver) Next() (request Request) {
	r.tb.Helper()
	select {
	case request = <-r.requests:
	case <-time.After(patience):
		require.FailNow(r.tb, "gave up waiting for a delivery")
	}
	return request
}

// Unread counts the requests that [Receiver.Next] has yet to return.
func (r *Receiver) Unread() int { return len(r.requests) }

// ID is the same for each attempt at one delivery.
func (r Request) ID() string { return r.Header.Get("Webhook-Id") }

// Text returns the string at a dotted path in the body.
func (r Request) Text(path string) string { return gjson.Get(r.Body, path).String() }

// IsSignedWith reports whether the request is recent and has key's signature.
func (r Request) IsSignedWith(key string) bool {
	encoded, hasPrefix := strings.CutPrefix(key, "whsec_")
	secret, keyErr := base64.StdEncoding.DecodeString(encoded)
	seconds, timeErr := strconv.ParseInt(r.Header.Get("Webhook-Timestamp"), 10, 64)
	if !hasPrefix || keyErr != nil || timeErr != nil || time.Since(time.Unix(seconds, 0)).Abs() > tolerance {
		return false
	}
	mac := hmac.New(sha256.New, secret)
	_, _ = fmt.Fprintf(mac, "%s.%d.%s", r.ID(), seconds, r.Body)
	return r.Header.Get("Webhook-Signature") == "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil))
}
