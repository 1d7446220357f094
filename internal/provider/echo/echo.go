// Package echo is Offline echo: an OpenAI-compatible endpoint inside Berth
// that repeats what the person said. It lets a real runtime be deployed and
// chatted with before anyone has an account with a provider.
package echo

import (
	"encoding/json"
	"errors"
	"net/http"

	"berth/internal/provider/internal/wire"
)

const (
	// Path is the endpoint's base URL, relative to Berth's own address.
	Path = "/offline-echo/v1"
	// Model is the one model that the endpoint lists.
	Model = "echo"

	// A request carries the whole conversation, attachments included.
	maxRequestBytes = 8 << 20
)

// Handler serves the routes beneath [Path], which the caller strips. It needs
// no key. OpenClaw uses Chat Completions, and Codex speaks only Responses.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /chat/completions", repeat(wire.ChatCompletion))
	mux.Handle("POST /responses", repeat(wire.Response))
	mux.HandleFunc("GET /models", func(w http.ResponseWriter, _ *http.Request) {
		wire.Models(w, []string{Model}, false)
	})
	return mux
}

func repeat(write wire.Protocol) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&asked); err != nil {
			refuse(w, err)
			return
		}
		write(w, wire.Answer{Model: Model, Text: "You said: " + asked.latestWords()}, asked.Options)
	}
}

func refuse(w http.ResponseWriter, err error) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		wire.OpenAIError(w, http.StatusRequestEntityTooLarge, "invalid_request_error", "request_too_large",
			"This conversation is too long for Offline echo. Start a new one")
		return
	}
	wire.OpenAIError(w, http.StatusBadRequest, "invalid_request_error", "invalid_json",
		"Send the conversation as a JSON object in OpenAI's format")
}
