package web_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/app/apptest"
	"berth/internal/fault"
	"berth/web/api/apitest"
)

func TestShutdownEndsAnOpenStreamCleanly(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, shutDown := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- site.Server.Serve(ctx, listener) }()
	browser := apitest.New(t, "http://"+listener.Addr().String()).WithCookie(site.SessionCookie(site.Admin))
	stream := browser.Open(http.MethodGet, "/console/agents/"+site.Agent("Triage").ID+"/events", nil)
	defer stream.Body.Close()
	require.Equal(t, "text/event-stream", stream.Header.Get("Content-Type"))

	shutDown()

	// A stream that outlasted the grace would be cut off in the middle of its body.
	_, err = io.ReadAll(stream.Body)
	require.NoError(t, err)
	assert.NoError(t, <-served)
}

func TestBerthIsLiveButNotReadyWithoutItsDatabase(t *testing.T) {
	t.Parallel()
	berth := apptest.New(t, apptest.Options{WithoutSchema: true})
	client := behindProxy(t, berth.App, "http://localhost")
	assert.Equal(t, "ready", client.Get("/readyz").Text("data.status"))

	berth.Shutdown()

	client.Get("/readyz").Refused(fault.DependencyUnavailable)
	assert.Equal(t, "live", client.Get("/healthz").Text("data.status"))
}
