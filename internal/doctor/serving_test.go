package doctor_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
)

const (
	patience = 2 * time.Minute
	tick     = 10 * time.Millisecond
)

// slowDriver holds each call of one kind until the test lets it go on.
type slowDriver struct {
	compute.Driver
	holds chan chan struct{}
}

func (d slowDriver) hold() {
	select {
	case reached := <-d.holds:
		reached <- struct{}{}
		<-reached
	default:
	}
}

func (d slowDriver) Stop(ctx context.Context, agentID string) error {
	d.hold()
	return d.Driver.Stop(ctx, agentID)
}

func (d slowDriver) Trash(ctx context.Context, agentID string) error {
	defer d.hold()
	return d.Driver.Trash(ctx, agentID)
}

func TestAServersWorkInProgressIsNoFault(t *testing.T) {
	holds := make(chan chan struct{}, 2)
	p := newPatient(t, apptest.Options{Adjust: func(parts *app.Parts) { parts.Driver = slowDriver{parts.Driver, holds} }})
	a, ctx := p.RunningAgent("Busy"), t.Context()
	p.settle()
	held := make(chan struct{})
	examineWhileHeld := func() {
		<-held
		defer func() { held <- struct{}{} }()
		p.expect(false)
	}

	holds <- held
	_, err := p.Deployments.Stop(ctx, p.Admin, p.Namespace, a.ID)
	require.NoError(t, err)
	examineWhileHeld() // It is recorded as stopped, and still runs.
	p.settle()

	output, printed := io.Pipe()
	go func() {
		_, _ = p.Driver.Exec(ctx, a.ID, compute.Command{Args: []string{"sh", "-c", "echo; sleep 600"}, Stdout: printed})
	}()
	_, err = output.Read(make([]byte, 1))
	require.NoError(t, err)
	p.expect(false) // A command may run while its Agent is stopped.

	holds <- held
	holds <- held
	_, err = p.Deletions.Request(ctx, p.Admin, p.Namespace, a.ID)
	require.NoError(t, err)
	examineWhileHeld()
	examineWhileHeld() // Its files are in the trash, and its record is not.
	p.AwaitDeletion(a.ID)
}
