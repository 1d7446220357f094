package remote

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/dustin/go-humanize"

	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/fleet"
)

type fleetCommands struct {
	Flags
	Stop     fleetStop     `cmd:"" help:"Stop many Agents."`
	Redeploy fleetRedeploy `cmd:"" help:"Redeploy one Agent and then the rest, halting on a failure."`
	Transfer fleetTransfer `cmd:"" help:"Make someone the only Owner of many Agents."`
	Batches  fleetBatches  `cmd:"" help:"List what was done to many Agents, newest first."`
	Show     fleetShow     `cmd:"" help:"Show a batch's outcome for each Agent."`
	Halt     fleetHalt     `cmd:"" help:"Leave alone the Agents that a batch has not come to."`
	Limits   fleetLimits   `cmd:"" help:"Show the Namespace's limits, or set how many of its Agents may run."`
}

// Selection chooses the Agents of a batch: by name, or by the flags of the list.
type Selection struct {
	Agents []string `arg:"" optional:"" predictor:"agent" help:"Names or IDs of the Agents."`
	All    bool     `help:"Take every Agent, or every one that the filters keep."`
	AgentFilter
	ConsentFlag
	WaitFlag
}

type fleetStop struct{ Selection }

func (c fleetStop) Run(ctx context.Context, s *Session) error {
	return c.start(ctx, s, fleet.Request{Action: fleet.Stop})
}

type fleetRedeploy struct{ Selection }

func (c fleetRedeploy) Run(ctx context.Context, s *Session) error {
	return c.start(ctx, s, fleet.Request{Action: fleet.Redeploy})
}

type fleetTransfer struct {
	Selection
	To string `required:"" placeholder:"WHO" help:"Email, name or ID of the new Owner."`
}

func (c fleetTransfer) Run(ctx context.Context, s *Session) error {
	return c.start(ctx, s, fleet.Request{Action: fleet.Transfer, Owner: c.To})
}

func (c Selection) ids(ctx context.Context, s *Session) (ids []string, err error) {
	// An order alone must not select every Agent.
	if byFilter := c.All || c.AgentFilter != (AgentFilter{Sort: c.Sort}); byFilter == (len(c.Agents) > 0) {
		return nil, fault.New(fault.InvalidRequest, "Either name the Agents, or choose them with --all or a filter")
	}
	found, err := c.find(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, name := range c.Agents {
		a, err := agents.Among(found, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, a.ID)
	}
	switch {
	case len(ids) > 0:
		return ids, nil
	case len(found) == 0:
		return nil, fault.New(fault.NotFound, "No Agent matches")
	}
	for _, a := range found {
		ids = append(ids, a.ID)
	}
	return ids, nil
}

func (c Selection) start(ctx context.Context, s *Session, r fleet.Request) (err error) {
	if r.AgentIDs, err = c.ids(ctx, s); err != nil {
		return err
	}
	planned, err := client.Post[fleet.Items](ctx, s.API, s.Path("/batches/preview"), r)
	if err != nil {
		return err
	}
	if !c.Yes {
		for _, item := range planned {
			s.Notef("  %s%s", item.Title(), when(item.Reason != "", " ("+item.Reason+")"))
		}
	}
	question := fmt.Sprintf("%s %d of these%s?", r.Action.Label(), planned.Count(fleet.Waiting), when(r.Owner != "", " to "+r.Owner))
	if err := c.confirm(ctx, s, question); err != nil {
		return err
	}
	b, err := client.Post[fleet.Batch](ctx, s.API, s.Path("/batches"), r)
	if err != nil {
		return err
	}
	if !c.Wait {
		return s.Done(b, "The batch %s has started", b.ID)
	}
	s.Notef("%s (%s)", b.Title(), b.ID)
	return s.awaitBatch(ctx, s.Path("/batches/"+b.ID))
}

// awaitBatch fails unless each Agent was done or skipped.
func (s *Session) awaitBatch(ctx context.Context, path string) error {
	var b fleet.Batch
	err := client.Poll(ctx, func() (done bool, err error) {
		if b, err = client.Get[fleet.Batch](ctx, s.API, path); b.Status == fleet.Running {
			s.Step(b.Summary())
		}
		return b.Status != fleet.Running, err
	})
	if err != nil {
		return err
	}
	if err := s.showBatch(b); err != nil || b.Status == fleet.Succeeded {
		return err
	}
	return WorkFailed("The batch is incomplete: %s", b.Summary())
}

func (s *Session) showBatch(b fleet.Batch) error {
	return s.Show(b, func() {
		rows := [][]string{{"AGENT", "OUTCOME", "REASON"}}
		for _, item := range b.Items {
			rows = append(rows, []string{item.Title(), item.Outcome.Label(b.Action), item.Reason})
		}
		s.Table(rows)
	})
}

type fleetBatches struct{}

func (fleetBatches) Run(ctx context.Context, s *Session) error {
	batches, err := client.List[fleet.Batch](ctx, s.API, s.Path("/batches"), nil)
	if err != nil {
		return err
	}
	return table(s, batches, []string{"BATCH", "OUTCOME", "BY", "STARTED", "ID"}, func(b fleet.Batch) []string {
		return []string{b.Title(), b.Summary(), b.RequesterName, ago(b.CreatedAt), b.ID}
	})
}

// BatchArg is the first argument of a command on one batch.
type BatchArg struct {
	Batch string `arg:"" help:"ID of the batch."`
}

func (a BatchArg) path(s *Session) string { return s.Path("/batches/" + url.PathEscape(a.Batch)) }

type fleetShow struct {
	BatchArg
	WaitFlag
}

func (c fleetShow) Run(ctx context.Context, s *Session) error {
	if c.Wait {
		return s.awaitBatch(ctx, c.path(s))
	}
	b, err := client.Get[fleet.Batch](ctx, s.API, c.path(s))
	if err != nil {
		return err
	}
	return s.showBatch(b)
}

type fleetHalt struct{ BatchArg }

func (c fleetHalt) Run(ctx context.Context, s *Session) error {
	b, err := client.Post[fleet.Batch](ctx, s.API, c.path(s)+"/halt", nil)
	if err != nil {
		return err
	}
	return s.showBatch(b)
}

type fleetLimits struct {
	Running *int `xor:"limit" placeholder:"N" help:"Let this many of its Agents run. For an Installation admin."`
	Reset   bool `xor:"limit" help:"Return to the server's limit on running Agents."`
}

func (c fleetLimits) Run(ctx context.Context, s *Session) (err error) {
	var limits fleet.Limits
	if c.Running != nil || c.Reset {
		limits, err = client.Send[fleet.Limits](ctx, s.API, http.MethodPatch, s.Path("/limits"), map[string]*int{"runningAgents": c.Running})
	} else {
		limits, err = client.Get[fleet.Limits](ctx, s.API, s.Path("/limits"))
	}
	if err != nil {
		return err
	}
	memory := "No limit"
	if limits.Memory.Bytes > 0 {
		memory = humanize.IBytes(uint64(limits.Memory.Bytes)) + when(!limits.Memory.Enforced, ", not enforced")
	}
	return s.Show(limits, func() {
		s.Fields("Running Agents", fmt.Sprint(limits.Running.Count, " of ", limits.Running.Limit),
			"Memory per Agent", memory+". "+limits.Memory.How,
			"Worktrees per Agent", strconv.Itoa(limits.Worktrees), "Sessions per Agent", strconv.Itoa(limits.Sessions))
	})
}
