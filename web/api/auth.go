package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"berth/internal/access"
)

const keyHeader = "x-api-key"

type actorKey struct{}

func (s *server) authenticate(c echo.Context, _ *huma.Operation) error {
	r := c.Request()
	actor, err := s.sender(r)
	c.SetRequest(r.WithContext(context.WithValue(r.Context(), actorKey{}, actor)))
	return err
}

// sender goes by the key if there is one, even an empty one: a script whose key
// is wrong must not act as whoever is signed in.
func (s *server) sender(r *http.Request) (access.Actor, error) {
	if keys := r.Header.Values(keyHeader); len(keys) > 0 {
		return s.Accounts.KeyActor(r.Context(), keys[0])
	}
	return s.sessions.Of(r).Actor()
}

func actorOf(ctx context.Context) access.Actor {
	actor, _ := ctx.Value(actorKey{}).(access.Actor)
	return actor
}
