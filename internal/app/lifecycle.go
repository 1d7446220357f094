package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"runtime/debug"
	"time"
)

// Start picks up where the last server stopped and begins the background work.
// The caller must have claimed the data directory.
func (a *App) Start(ctx context.Context) error {
	a.Deployments.Register(cmp.Or(a.Limits.Starting, max(2, runtime.GOMAXPROCS(0))))
	a.Fleet.Register()
	a.Deletions.Register()
	a.Webhooks.Register()
	a.jobs.Every(time.Hour, "tidy", a.Tidy)
	if err := errors.Join(a.Chats.Recover(ctx), a.Worktrees.Recover(ctx), a.Deployments.Resume(ctx)); err != nil {
		return err
	}
	if err := a.jobs.Start(ctx); err != nil {
		return err
	}
	ctx, a.stopBackground = context.WithCancel(ctx)
	a.background.Go(func() { a.prepare(ctx) })
	a.background.Go(func() { a.Attention.Watch(ctx, cmp.Or(a.SurveyInterval, 2*time.Second), a.Webhooks.Announce) })
	return nil
}

// Stop ends what Start began, and the Agents that cannot outlive Berth.
// Unfinished jobs go on at the next start.
func (a *App) Stop(ctx context.Context) error {
	a.stopBackground()
	a.Chats.Close()
	a.Worktrees.Close()
	a.Slack.Close()
	err := errors.Join(a.jobs.Stop(ctx), a.Driver.Close(ctx))
	a.background.Wait()
	return err
}

// prepare fetches the sandbox and the runtime while the first person is still
// signing in. A failure is only logged: the next deploy tries again and shows it.
func (a *App) prepare(ctx context.Context) {
	wasInstalled := a.Harness.Installed()
	progress := func(activity string) { a.Log.InfoContext(ctx, "preparing", "activity", activity) }
	if err := a.Driver.Prepare(ctx, progress); err != nil && ctx.Err() == nil {
		a.Log.ErrorContext(ctx, "Agents cannot be started", "error", err)
	}
	if warning := a.Driver.Capabilities().IsolationWarning; warning != "" {
		a.Log.WarnContext(ctx, "Agents run without a sandbox", "reason", warning)
	}

	err := a.Harness.Install(ctx, progress)
	if err == nil {
		// The first check compiles the schema, which no request should wait for.
		err = a.Harness.Admit(ctx, json.RawMessage("{}"))
		debug.FreeOSMemory()
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		a.Log.ErrorContext(ctx, "the runtime is not ready", "error", err)
	case !wasInstalled:
		a.Log.InfoContext(ctx, "the runtime is installed")
	}
}
