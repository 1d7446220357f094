package deployment

import (
	"context"
	"net"

	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/plugin"
)

// launch is what a running process was started with. It is kept sealed.
type launch struct {
	Layout      layout
	BrowserChat bool
	Token       string
	Secrets     []string
	Plugins     plugin.Selections
	Servers     map[string]plugin.Endpoint
}

// Reach returns the way to a running Agent, for an operation that has
// authorized talking to it, and the values to mask in whatever it says.
func (s *Service) Reach(ctx context.Context, a agent.Agent) (to harness.Endpoint, secrets []string, err error) {
	if err := a.RequireActive(); err != nil {
		return to, nil, err
	}
	if a.Runtime.Status == agent.Unknown {
		return to, nil, fault.New(fault.DependencyUnavailable, "%s", a.Runtime.Reason)
	}
	notRunning := fault.New(fault.ResourceConflict, "“%s” is not running. Deploy it, or wait until it is", a.Name)
	if a.Runtime.Status != agent.Running {
		return to, nil, notRunning
	}
	sealed, err := db.Get(ctx, s.DB, notRunning, db.Column[[]byte], `SELECT sealed FROM launches WHERE agent_id = ?`, a.ID)
	if err != nil {
		return to, nil, err
	}
	var given launch
	if err := s.Sealer.OpenJSON(a.ID, sealed, &given); err != nil {
		return to, nil, err
	}
	dial := func(ctx context.Context) (net.Conn, error) { return s.Driver.Dial(ctx, a.ID) }
	return harness.Endpoint{
		Dial: dial, Token: given.Token, Runtime: s.runtimeOf(given.Layout), BrowserChat: given.BrowserChat,
		Plugins: given.Plugins, Servers: given.Servers,
	}, given.Secrets, nil
}

func (s *Service) recordLaunch(ctx context.Context, v Version, given launch, generations map[string]int) error {
	sealed, err := s.Sealer.SealJSON(v.AgentID, given)
	if err != nil {
		return err
	}
	if err := s.DB.Exec(ctx, `INSERT OR REPLACE INTO launches (agent_id, revision_id, sealed) VALUES (?, ?, ?)`, v.AgentID, v.ID, sealed); err != nil {
		return err
	}
	for id, generation := range generations {
		if err := s.DB.Exec(ctx, `UPDATE revision_secrets SET generation = ? WHERE revision_id = ? AND secret_id = ?`, generation, v.ID, id); err != nil {
			return err
		}
	}
	return s.recordFailure(ctx, v.AgentID, "")
}

func (s *Service) launchedRevision(ctx context.Context, agentID string) (string, error) {
	return db.Get(ctx, s.DB, nil, db.Column[string], `SELECT revision_id FROM launches WHERE agent_id = ?`, agentID)
}
