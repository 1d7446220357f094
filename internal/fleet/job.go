package fleet

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/deployment"
	"berth/internal/fault"
)

// Wave is how many Agents are redeployed together, once a first one has been.
const Wave = 4

// run goes on from whatever the batch's record says, so a crash loses nothing.
func (s *Service) run(ctx context.Context, id string) error {
	for {
		b, err := s.load(ctx, id)
		switch {
		case err != nil || b.Status != Running:
			return err
		case b.Items.Count(Working) > 0:
			err = s.followAll(ctx, b)
		default:
			err = s.beginWave(ctx, b)
		}
		if err != nil {
			return err
		}
	}
}

func (b Batch) waveSize() int {
	switch {
	case b.Action != Redeploy:
		return len(b.Items)
	case b.Items.Count(Done) == 0:
		return 1
	}
	return Wave
}

func (s *Service) beginWave(ctx context.Context, b Batch) error {
	room := b.waveSize()
	for _, item := range b.Items {
		if item.Outcome != Waiting || room == 0 {
			continue
		}
		room--
		err := s.begin(ctx, b, item)
		// A refusal has rolled its transaction back, and is recorded in another.
		if err != nil && !fault.Is(err, fault.Internal) {
			err = s.move(ctx, b.ID, Waiting, item.with(Refused, fault.From(err).Message))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) begin(ctx context.Context, b Batch, item Item) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if waiting, err := s.isWaiting(ctx, b.ID, item); err != nil || !waiting {
			return err
		}
		requester, err := s.Access.Requester(ctx, b.RequestedBy)
		if err != nil {
			return err
		}
		a, err := s.Agents.GetFor(ctx, requester, actions[b.Action].needs, b.NamespaceID, item.AgentID)
		if err != nil {
			return err
		}
		if item, err = suit(item, b.Action, a); err == nil && item.Outcome == Waiting {
			item, err = s.act(ctx, requester, b, item)
		}
		if err != nil {
			return err
		}
		return s.move(ctx, b.ID, Waiting, item)
	})
}

func (s *Service) act(ctx context.Context, requester access.Actor, b Batch, item Item) (Item, error) {
	switch b.Action {
	case Stop:
		_, err := s.Deployments.Stop(ctx, requester, b.NamespaceID, item.AgentID)
		return item.with(Working, ""), err
	case Redeploy:
		v, err := s.Deployments.Deploy(ctx, requester, b.NamespaceID, item.AgentID)
		item.RevisionID = v.ID
		return item.with(Working, ""), err
	default:
		return item.with(Done, ""), s.IAM.Transfer(ctx, requester, access.Agent(b.NamespaceID, item.AgentID), b.OwnerID)
	}
}

// followAll records the outcome of each Agent under way as soon as it has one.
func (s *Service) followAll(ctx context.Context, b Batch) error {
	followers, ctx := errgroup.WithContext(ctx)
	for _, item := range b.Items {
		if item.Outcome == Working {
			followers.Go(func() error { return s.follow(ctx, b, item) })
		}
	}
	return followers.Wait()
}

func (s *Service) follow(ctx context.Context, b Batch, item Item) error {
	look := s.lookAtStop
	if b.Action == Redeploy {
		look = s.lookAtDeploy
	}
	err := s.Agents.Changes.Until(ctx, item.AgentID, func() (done bool, err error) {
		if item, err = look(ctx, item); fault.Is(err, fault.NotFound) {
			item, err = item.with(Skipped, "It was deleted meanwhile"), nil
		}
		return item.Outcome != Working, err
	})
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.move(ctx, b.ID, Working, item); err != nil || item.Outcome != Failed || b.Action != Redeploy {
			return err
		}
		return s.haltWaiting(ctx, b.ID, fmt.Sprintf("Halted because “%s” failed", item.Title()))
	})
}

func (s *Service) lookAtStop(ctx context.Context, item Item) (Item, error) {
	a, err := s.Agents.Load(ctx, item.AgentID)
	switch {
	case err != nil:
		return item, err
	case a.DesiredState == agent.ShouldRun:
		return item.with(Failed, "It was deployed again before it had stopped"), nil
	case s.Agents.Driver.Observe(a.ID).Phase == compute.Absent:
		return item.with(Done, ""), nil
	}
	return item, nil
}

func (s *Service) lookAtDeploy(ctx context.Context, item Item) (Item, error) {
	v, err := s.Deployments.Find(ctx, item.AgentID, item.RevisionID)
	switch {
	case err != nil || !v.Finished():
		return item, err
	case v.Canceled:
		return item.with(Skipped, v.Error.Message), nil
	case v.Status == deployment.Failed:
		return item.with(Failed, v.Error.Message), nil
	case len(v.Warnings) > 0:
		return item.with(Done, v.Warnings[0].Message), nil
	}
	return item.with(Done, ""), nil
}
