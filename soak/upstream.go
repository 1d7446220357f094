package soak

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

// upstream is a service that Berth calls, and that can be made to misbehave.
type upstream struct {
	healthy   http.Handler
	disturbed atomic.Pointer[http.HandlerFunc]
}

// trouble answers in the place of a healthy service.
type trouble func(w http.ResponseWriter, r *http.Request, healthy http.Handler)

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if disturbed := u.disturbed.Load(); disturbed != nil {
		disturbed.ServeHTTP(w, r)
		return
	}
	u.healthy.ServeHTTP(w, r)
}

// disturb lasts until mend is called. The first request that meets it closes felt.
func (u *upstream) disturb(answer trouble) (felt <-chan struct{}, mend func()) {
	met := make(chan struct{})
	meet := sync.OnceFunc(func() { close(met) })
	u.disturbed.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		meet()
		answer(w, r, u.healthy)
	})))
	return met, func() { u.disturbed.Store(nil) }
}

// slowly is late enough for other requests to overtake the call.
func slowly(dice *rand.Rand) trouble {
	delay := time.Duration(100+dice.IntN(400)) * time.Millisecond
	return func(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
		time.Sleep(delay)
		healthy.ServeHTTP(w, r)
	}
}

func failing(dice *rand.Rand) trouble {
	ways := []trouble{
		refuse(http.StatusUnauthorized), refuse(http.StatusNotFound), refuse(http.StatusTooManyRequests),
		refuse(http.StatusInternalServerError), hangUp, breakOff,
	}
	return ways[dice.IntN(len(ways))]
}

// refuse repeats the caller's credential, as a careless service does.
func refuse(status int) trouble {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, credential, isBasic := r.BasicAuth()
		w.Header().Set("Content-Type", "text/plain")
		if !isBasic {
			credential = r.Header.Get("Authorization")
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error": {"message": "Not with %s"}}`, credential)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// breakOff sends the first half of a good reply.
func breakOff(w http.ResponseWriter, r *http.Request, healthy http.Handler) {
	whole := httptest.NewRecorder()
	healthy.ServeHTTP(whole, r)
	w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
	_, _ = w.Write(whole.Body.Next(whole.Body.Len() / 2)) // The connection is about to break anyway.
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}
