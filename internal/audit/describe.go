package audit

import "context"

type pendingKey struct{}

// Pending lets the work done under the returned context add to e before it is recorded.
func Pending(ctx context.Context, e *Event) context.Context {
	return context.WithValue(ctx, pendingKey{}, e)
}

// Describe names the change under way, where the permission that it needs says
// too little: "stop" rather than "operate".
func Describe(ctx context.Context, action, detail string) {
	e := ctx.Value(pendingKey{}).(*Event)
	e.Action, e.Detail = action, detail
}

// Concerning names the target of the change under way, where that is not the
// resource on which it was authorized.
func Concerning(ctx context.Context, kind, id, name string) {
	e := ctx.Value(pendingKey{}).(*Event)
	e.TargetKind, e.TargetID, e.TargetName = kind, id, name
}
