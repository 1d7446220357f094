package worktree

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/checkout"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/fault"
)

// endingLines is how much of a script's output a card or an error quotes.
const endingLines = 20

// Script is the last run of a repository's setup or run script in a worktree.
type Script struct {
	State      ScriptState `json:"state"`
	ExitStatus int         `json:"exitStatus,omitempty"`
	Output     string      `json:"output" doc:"The end of what it printed, with Secrets masked."`
}

// ScriptState is how far a script has come.
type ScriptState string

// The states of a script.
const (
	ScriptRunning   ScriptState = "running"
	ScriptSucceeded ScriptState = "succeeded"
	ScriptFailed    ScriptState = "failed"
	// ScriptStopped was ended by a person, or along with the Agent or Berth.
	ScriptStopped ScriptState = "stopped"
)

// IsRunning is false for a script that has never run.
func (s *Script) IsRunning() bool { return s != nil && s.State == ScriptRunning }

// Ending is the last lines of its output.
func (s *Script) Ending() string {
	lines := strings.Split(s.Output, "\n")
	return strings.Join(lines[max(0, len(lines)-endingLines):], "\n")
}

// scriptColumn is where a script's last run is kept.
type scriptColumn string

const (
	setupColumn scriptColumn = "setup"
	runColumn   scriptColumn = "run"
)

// StartScript starts the repository's run script in a worktree. It runs until it
// ends, is stopped, or the Agent stops.
func (s *Service) StartScript(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) error {
	if err := s.requirePresent(ctx, actor, namespaceID, agentID, id); err != nil {
		return err
	}
	return s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "start-script", id)
		w, text, err := s.runnable(ctx, a, id)
		if err != nil {
			return err
		}
		// The last task has recorded its end, and may not have left yet.
		if err := s.tasks.stop(ctx, id); err != nil {
			return err
		}
		// Registered before the commit, so that whoever marks the worktree next finds the task.
		lasting, t, end, err := s.tasks.begin(audit.WithRequestID(context.Background(), audit.RequestID(ctx)), id)
		if err != nil {
			return err
		}
		isCommitted := false
		db.AfterCommit(ctx, func() { isCommitted = true })
		db.Afterwards(ctx, func(context.Context) {
			if !isCommitted {
				end()
				return
			}
			go func() {
				defer s.Agents.Changes.Notify(agentID)
				defer end()
				if _, err := s.runScript(lasting, t, w, runColumn, text); err != nil {
					s.Log.ErrorContext(lasting, "run script failed", "agent", agentID, "worktree", id, "error", err)
				}
			}()
		})
		return s.saveScript(ctx, w, runColumn, Script{State: ScriptRunning})
	})
}

// runnable returns a worktree and its run script, if that may start.
func (s *Service) runnable(ctx context.Context, a agent.Agent, id string) (w Worktree, text string, err error) {
	if w, err = s.loadReady(ctx, a.ID, id); err != nil {
		return w, "", err
	}
	if _, _, err := s.Deployments.Reach(ctx, a); err != nil {
		return w, "", err
	}
	if w.Run.IsRunning() && s.tasks.find(id) != nil {
		return w, "", errBusy
	}
	grant, err := s.Repositories.Grant(ctx, a.ID, w.RepositoryID)
	switch {
	case fault.Is(err, fault.Forbidden):
		err = fault.New(fault.ResourceConflict, "This Agent no longer has access to “%s”, so its run script cannot start", w.RepositoryRef)
	case err == nil && grant.RunScript == "":
		err = fault.New(fault.ResourceConflict, "“%s” has no run script. A Namespace admin can add one to the repository", w.RepositoryRef)
	}
	return w, grant.RunScript, err
}

// StopScript returns once a worktree's run script, and all that it began, is gone.
func (s *Service) StopScript(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) error {
	var w Worktree
	err := s.Agents.Change(ctx, actor, access.Operate, namespaceID, agentID, func(ctx context.Context, _ agent.Agent) (err error) {
		audit.Describe(ctx, "stop-script", id)
		w, err = s.loadReady(ctx, agentID, id)
		return err
	})
	if err != nil {
		return err
	}
	return s.stopScripts(ctx, w)
}

// enter runs the script "$2" in the directory "$1", with one stream for its output.
const enter = `exec 2>&1; export BERTH_CLONE="$PWD/$3"; cd "$1" && exec sh -ec "$2"`

// runScript runs one of a repository's scripts to its end, and saves how that went.
func (s *Service) runScript(ctx context.Context, t *task, w Worktree, column scriptColumn, text string) (Script, error) {
	status, err := s.execute(ctx, w, text, &t.output)
	ended := Script{State: ScriptSucceeded, Output: t.output.String()}
	switch {
	case ctx.Err() != nil:
		ended.State, err = ScriptStopped, nil
	case err != nil:
		ended.State, ended.Output = ScriptFailed, strings.TrimSpace(ended.Output+"\n"+fault.From(err).Message)
	case wasKilled(status):
		ended.State = ScriptStopped
	case status > 0:
		ended.State, ended.ExitStatus = ScriptFailed, status
	}
	return ended, errors.Join(err, s.saveScript(context.WithoutCancel(ctx), w, column, ended))
}

func (s *Service) execute(ctx context.Context, w Worktree, text string, output *scriptOutput) (status int, err error) {
	mask, err := s.redactor(ctx, w.AgentID)
	if err != nil {
		return 0, err
	}
	masked := output.open(mask, func() { s.Agents.Changes.Notify(w.AgentID) })
	status, err = s.Driver.Exec(ctx, w.AgentID, compute.Command{
		Args:  []string{"sh", "-c", enter, "sh", w.Directory, text, checkout.Dir(w.RepositoryID)},
		Env:   map[string]string{"BERTH_WORKTREE": w.ID, "BERTH_BRANCH": w.Branch, "BERTH_BASE_BRANCH": w.BaseBranch, "GIT_TERMINAL_PROMPT": "0"},
		Group: w.ID, Stdout: masked,
	})
	return status, cmp.Or(err, masked.Flush())
}

func (s *Service) saveScript(ctx context.Context, w Worktree, column scriptColumn, run Script) error {
	_, err := s.update(ctx, w, `UPDATE worktrees SET `+string(column)+` = ?2 WHERE id = ?1`, db.JSON(run))
	return err
}

// withLiveOutput fills in what a running script has printed so far.
func (s *Service) withLiveOutput(w Worktree) Worktree {
	for _, script := range []*Script{w.Setup, w.Run} {
		if !script.IsRunning() {
			continue
		}
		if t := s.tasks.find(w.ID); t != nil {
			script.Output = t.output.String()
		}
	}
	return w
}
