package remote

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"berth/internal/agent"
	"berth/internal/client"
	"berth/internal/deployment"
	"berth/internal/fault"
)

// WaitFlag belongs to each command whose work goes on in the server.
type WaitFlag struct {
	Wait bool `default:"true" negatable:"" help:"Wait for the outcome, and show progress."`
}

type agentDeploy struct {
	AgentArg
	WaitFlag
}

func (c agentDeploy) Run(ctx context.Context, s *Session) error {
	a, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	return c.deploy(ctx, s, a.Name, path+"/deploy")
}

// deploy posts to a route that makes a version.
func (f WaitFlag) deploy(ctx context.Context, s *Session, name, path string) error {
	v, err := client.Post[deployment.Version](ctx, s.API, path, nil)
	if err != nil {
		return err
	}
	if !f.Wait {
		return s.Done(v, "Version %d of “%s” is queued", v.Number, name)
	}
	if v, err = s.AwaitDeploy(ctx, name, v.AgentID, v.ID); err != nil {
		return err
	}
	return s.Done(v, "“%s” is running version %d", name, v.Number)
}

// AwaitDeploy shows the progress of a version of the named Agent, and returns it once it runs.
func (s *Session) AwaitDeploy(ctx context.Context, name, agentID, versionID string) (v deployment.Version, err error) {
	s.Notef("Deploying “%s”", name)
	path := s.Path("/agents/" + agentID)
	err = client.Poll(ctx, func() (bool, error) {
		v, err = client.Get[deployment.Version](ctx, s.API, path+"/deployments/"+versionID)
		s.follow(v.Progress)
		return v.Finished(), err
	})
	if err == nil {
		err = s.conclude(v.Progress, "Version "+strconv.Itoa(v.Number)+" of “"+name+"” did not deploy")
	}
	if err != nil {
		return v, err
	}
	return client.Get[deployment.Version](ctx, s.API, path+"/revisions/"+versionID)
}

func (s *Session) follow(p deployment.Progress) {
	s.Step(p.Step.Label() + when(p.Activity != "", ": "+p.Activity))
}

// conclude notes the warnings of a deploy that has ended, and returns its failure, if any.
func (s *Session) conclude(p deployment.Progress, failed string) error {
	for _, warning := range p.Warnings {
		s.Notef("Warning: %s", warning.Message)
	}
	if p.Error == nil {
		return nil
	}
	if len(p.LogTail) > 0 {
		s.Notef("The runtime's last output:\n  %s", strings.Join(p.LogTail, "\n  "))
	}
	return WorkFailed("%s. %s", failed, &client.Refusal{Fault: p.Error})
}

type agentStop struct {
	AgentArg
	WaitFlag
}

func (c agentStop) Run(ctx context.Context, s *Session) error {
	_, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	a, err := client.Post[agent.Agent](ctx, s.API, path+"/stop", nil)
	if err != nil {
		return err
	}
	if !c.Wait {
		return s.Done(a, "“%s” was told to stop", a.Name)
	}
	s.Notef("Stopping “%s”", a.Name)
	err = client.Poll(ctx, func() (bool, error) {
		a, err = client.Get[agent.Agent](ctx, s.API, path)
		return a.Settled() || a.DesiredState == agent.ShouldRun, err
	})
	switch {
	case err != nil:
		return err
	case a.DesiredState == agent.ShouldRun:
		return WorkFailed("“%s” was deployed again before it had stopped", a.Name)
	case a.Runtime.Status == agent.Failed:
		return WorkFailed("“%s” did not stop cleanly. %s", a.Name, a.Runtime.Reason)
	}
	return s.Done(a, "“%s” is stopped", a.Name)
}

type agentVersions struct{ AgentArg }

func (c agentVersions) Run(ctx context.Context, s *Session) error {
	a, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	versions, err := client.List[deployment.Version](ctx, s.API, path+"/revisions", nil)
	if err != nil {
		return err
	}
	return table(s, versions, []string{"VERSION", "STATUS", "RESTORES", "BY", "CREATED", "ID"}, func(v deployment.Version) []string {
		status := string(v.Status) + when(v.ID == a.ActiveRevisionID, ", active")
		return []string{strconv.Itoa(v.Number), status, when(v.Restores != 0, strconv.Itoa(v.Restores)), v.CreatedByName, ago(v.CreatedAt), v.ID}
	})
}

type agentRollback struct {
	AgentArg
	Version string `arg:"" optional:"" help:"Number or ID of the version. The default is the last that ran before the active one."`
	WaitFlag
}

func (c agentRollback) Run(ctx context.Context, s *Session) error {
	a, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	versions, err := client.List[deployment.Version](ctx, s.API, path+"/revisions", nil)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(versions, func(v deployment.Version) bool {
		if c.Version == "" {
			return v.Status == deployment.Succeeded && v.ID != a.ActiveRevisionID
		}
		return v.ID == c.Version || strconv.Itoa(v.Number) == c.Version
	})
	switch {
	case i >= 0:
		return c.deploy(ctx, s, a.Name, path+"/revisions/"+versions[i].ID+"/roll-back")
	case c.Version == "":
		return fault.New(fault.NotFound, "“%s” has no earlier version that ran", a.Name)
	}
	return fault.New(fault.NotFound, "“%s” has no version %s. “berth agent versions” lists them", a.Name, c.Version)
}

type agentLogs struct {
	AgentArg
	Follow bool `short:"f" help:"Go on printing new lines until Ctrl-C."`
}

type logPage struct {
	Lines  []string `json:"lines"`
	Cursor string   `json:"cursor"`
}

func (c agentLogs) Run(ctx context.Context, s *Session) error {
	_, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	var cursor string
	err = client.Poll(ctx, func() (bool, error) {
		// A busy Agent may have written more than one page since the last look.
		for {
			page, err := client.Get[logPage](ctx, s.API, client.WithQuery(path+"/logs", url.Values{"cursor": {cursor}}))
			if err != nil {
				return false, err
			}
			if cursor = page.Cursor; c.Follow && len(page.Lines) == 0 {
				return false, nil
			}
			err = s.Show(page.Lines, func() { s.Print(strings.Join(append(page.Lines, ""), "\n")) })
			if err != nil || !c.Follow {
				return true, err
			}
		}
	})
	if c.Follow && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}
