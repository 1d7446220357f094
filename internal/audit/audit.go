// Package audit records who did what, and ties records and log lines to the
// request that caused them.
package audit

import (
	"context"
	"log/slog"
	"time"

	"berth/internal/db"
)

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an audited attempt.
const (
	Succeeded Outcome = "succeeded"
	Refused   Outcome = "refused"
)

// Event is one attempt by one actor.
type Event struct {
	ActorID, ActorName               string
	Action                           string
	NamespaceID                      string
	TargetKind, TargetID, TargetName string
	Outcome                          Outcome
	// Detail says more than Action can. It holds names, and never typed text.
	Detail string
}

// Record stores the event, in ctx's transaction if there is one.
func Record(ctx context.Context, database *db.DB, e Event) error {
	return database.Exec(ctx, `
		INSERT INTO audit_events (at, request_id, actor_id, actor_name, action, namespace_id, target_kind, target_id, target_name, outcome, detail)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		time.Now(), RequestID(ctx), e.ActorID, e.ActorName, e.Action, e.NamespaceID, e.TargetKind, e.TargetID, e.TargetName, e.Outcome, e.Detail)
}

type requestIDKey struct{}

// WithRequestID marks everything done under the returned context as caused by
// one request.
func WithRequestID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, requestIDKey{}, id)
}

// RequestID returns the ID set by [WithRequestID], if any.
func RequestID(ctx context.Context) string {
	id, _ := ctx.Value(requestIDKey{}).(string)
	return id
}

// LogHandler adds the context's request ID to each record that next receives.
func LogHandler(next slog.Handler) slog.Handler { return logHandler{next} }

type logHandler struct{ slog.Handler }

func (h logHandler) Handle(ctx context.Context, record slog.Record) error {
	if id := RequestID(ctx); id != "" {
		record.AddAttrs(slog.String("request_id", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.Handler.WithAttrs(attrs)}
}

func (h logHandler) WithGroup(name string) slog.Handler {
	return logHandler{h.Handler.WithGroup(name)}
}
