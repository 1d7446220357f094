package apptest

import (
	"context"
	"slices"
	"sync"

	"berth/internal/app"
	"berth/internal/compute"
)

// Point is a moment just before or after a call to the Compute Driver.
type Point string

// The points at which an [Interceptor] can act.
const (
	BeforePlace     Point = "before Place"
	BeforeSeed      Point = "before SeedWorkspace"
	BeforeStart     Point = "before Start"
	AfterStart      Point = "after Start"
	BeforeObserve   Point = "before Observe"
	BeforeStop      Point = "before Stop"
	BeforeExec      Point = "before Exec"
	AfterExec       Point = "after Exec"
	BeforeStopGroup Point = "before StopGroup"
	BeforeInspect   Point = "before Inspect"
	BeforeTrash     Point = "before Trash"
	AfterTrash      Point = "after Trash"
	BeforeRestore   Point = "before Restore"
	AfterRestore    Point = "after Restore"
	BeforePurge     Point = "before Purge"
)

// Interceptor wraps the real driver, so that a test can fail or pause it.
// Give its Install method as [Options.Adjust].
type Interceptor struct {
	compute.Driver

	mu      sync.Mutex
	actions map[Point]func(context.Context) error
	ports   map[string][]int
}

// Install puts the Interceptor in front of the driver of parts.
func (i *Interceptor) Install(parts *app.Parts) {
	i.Driver, i.actions = parts.Driver, map[Point]func(context.Context) error{}
	i.ports = map[string][]int{}
	parts.Driver = i
}

// At runs action each time that point is reached, until remove is called. An
// error from it becomes the result of the driver's call.
func (i *Interceptor) At(point Point, action func(context.Context) error) (remove func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.actions[point] = action
	return func() { i.At(point, nil) }
}

// Fail makes the call at point fail until mend is called.
func (i *Interceptor) Fail(point Point, err error) (mend func()) {
	return i.At(point, func(context.Context) error { return err })
}

// Hold pauses every caller at point until release is called or its context
// ends. Arrived is closed once the first is there.
func (i *Interceptor) Hold(point Point) (arrived <-chan struct{}, release func()) {
	reached, released := make(chan struct{}), make(chan struct{})
	arrive := sync.OnceFunc(func() { close(reached) })
	i.At(point, func(ctx context.Context) error {
		arrive()
		select {
		case <-released:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	return reached, func() { close(released) }
}

// Ports lists every port that the driver has given an Agent.
func (i *Interceptor) Ports(agentID string) []int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Clone(i.ports[agentID])
}

func (i *Interceptor) reach(ctx context.Context, point Point) error {
	i.mu.Lock()
	action := i.actions[point]
	i.mu.Unlock()
	if action == nil {
		return nil
	}
	return action(ctx)
}

// Place implements [compute.Driver].
func (i *Interceptor) Place(ctx context.Context, agentID string) (compute.Placement, error) {
	if err := i.reach(ctx, BeforePlace); err != nil {
		return compute.Placement{}, err
	}
	placement, err := i.Driver.Place(ctx, agentID)
	if err == nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.ports[agentID] = append(i.ports[agentID], placement.Port, placement.CompanionPort)
	}
	return placement, err
}

// SeedWorkspace implements [compute.Driver].
func (i *Interceptor) SeedWorkspace(ctx context.Context, agentID string, files map[string]string) error {
	if err := i.reach(ctx, BeforeSeed); err != nil {
		return err
	}
	return i.Driver.SeedWorkspace(ctx, agentID, files)
}

// Start implements [compute.Driver].
func (i *Interceptor) Start(ctx context.Context, agentID string, process compute.Process) error {
	if err := i.reach(ctx, BeforeStart); err != nil {
		return err
	}
	if err := i.Driver.Start(ctx, agentID, process); err != nil {
		return err
	}
	return i.reach(ctx, AfterStart)
}

// Observe implements [compute.Driver]. It can be held, but cannot fail.
func (i *Interceptor) Observe(agentID string) compute.Observation {
	_ = i.reach(context.Background(), BeforeObserve)
	return i.Driver.Observe(agentID)
}

// Stop implements [compute.Driver].
func (i *Interceptor) Stop(ctx context.Context, agentID string) error {
	if err := i.reach(ctx, BeforeStop); err != nil {
		return err
	}
	return i.Driver.Stop(ctx, agentID)
}

// Exec implements [compute.Driver].
func (i *Interceptor) Exec(ctx context.Context, agentID string, command compute.Command) (int, error) {
	if err := i.reach(ctx, BeforeExec); err != nil {
		return 0, err
	}
	status, err := i.Driver.Exec(ctx, agentID, command)
	if err != nil {
		return status, err
	}
	return status, i.reach(ctx, AfterExec)
}

// StopGroup implements [compute.Driver].
func (i *Interceptor) StopGroup(ctx context.Context, agentID, group string) error {
	if err := i.reach(ctx, BeforeStopGroup); err != nil {
		return err
	}
	return i.Driver.StopGroup(ctx, agentID, group)
}

// Inspect implements [compute.Driver].
func (i *Interceptor) Inspect(ctx context.Context, agentID string) (compute.Footprint, error) {
	if err := i.reach(ctx, BeforeInspect); err != nil {
		return compute.Footprint{}, err
	}
	return i.Driver.Inspect(ctx, agentID)
}

// Trash implements [compute.Driver].
func (i *Interceptor) Trash(ctx context.Context, agentID string) error {
	if err := i.reach(ctx, BeforeTrash); err != nil {
		return err
	}
	if err := i.Driver.Trash(ctx, agentID); err != nil {
		return err
	}
	return i.reach(ctx, AfterTrash)
}

// Restore implements [compute.Driver].
func (i *Interceptor) Restore(ctx context.Context, agentID string) error {
	if err := i.reach(ctx, BeforeRestore); err != nil {
		return err
	}
	if err := i.Driver.Restore(ctx, agentID); err != nil {
		return err
	}
	return i.reach(ctx, AfterRestore)
}

// Purge implements [compute.Driver].
func (i *Interceptor) Purge(ctx context.Context, agentID string) error {
	if err := i.reach(ctx, BeforePurge); err != nil {
		return err
	}
	return i.Driver.Purge(ctx, agentID)
}
