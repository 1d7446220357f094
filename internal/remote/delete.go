package remote

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"berth/internal/client"
	"berth/internal/deletion"
	"berth/internal/fault"
)

// DeleteFlags belong to a deletion that can lose work.
type DeleteFlags struct {
	ConsentFlag
	Force  bool `help:"Delete it although uncommitted or unpushed work would be lost."`
	DryRun bool `help:"Only show what would happen."`
}

// review shows an effect, and returns nil if the deletion may go ahead.
func (f DeleteFlags) review(ctx context.Context, s *Session, name string, effect deletion.Effect) error {
	s.Notef("%s", describe(name, effect))
	if effect.NeedsForce && !f.Force {
		return fault.New(fault.ResourceConflict, "Nothing was deleted, because work may be lost. Commit and push it, or add --force")
	}
	return f.confirm(ctx, s, "Delete “"+name+"”?")
}

func (f DeleteFlags) query() url.Values { return url.Values{"force": {when(f.Force, "true")}} }

func describe(name string, effect deletion.Effect) string {
	lines := []string{"Deleting “" + name + "” removes:"}
	for _, item := range effect.Goes {
		lines = append(lines, "  - "+item.Text)
	}
	lines = append(lines, "It keeps:")
	for _, item := range effect.Stays {
		lines = append(lines, "  - "+item.Text)
	}
	if effect.NeedsForce {
		lines = append(lines, "Work that is nowhere else:")
	}
	for _, work := range effect.Risk.Unsaved {
		lines = append(lines, "  - "+work.Name+": "+deletion.Amount(work))
	}
	if effect.Risk.Unknown {
		lines = append(lines, "  - Berth could not check everything, so there may be some")
	}
	return strings.Join(lines, "\n")
}

type agentDelete struct {
	AgentArg
	DeleteFlags
	RecordOnly bool `help:"If a directory that Berth did not make is in the Agent's place, leave it and remove only Berth's record."`
	WaitFlag
}

func (c agentDelete) Run(ctx context.Context, s *Session) error {
	a, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	preview, err := client.Get[deletion.Preview](ctx, s.API, path+"/deletion-preview")
	switch {
	case err != nil:
		return err
	case c.DryRun:
		return s.Done(preview, "%s", describe(a.Name, preview.Effect))
	case preview.NotManaged && !c.RecordOnly:
		return fault.New(fault.AgentNotManaged, "%s. For the first, add --record-only", deletion.NotManaged(preview.Foreign))
	}
	if err := c.review(ctx, s, a.Name, preview.Effect); err != nil {
		return err
	}
	if err := s.API.Do(ctx, http.MethodDelete, client.WithQuery(path, c.query(), url.Values{"recordOnly": {when(c.RecordOnly, "true")}}), nil); err != nil {
		return err
	}
	var status deletion.Deletion
	err = client.Poll(ctx, func() (bool, error) {
		status, err = client.Get[deletion.Deletion](ctx, s.API, path+"/deletion-status")
		s.Step(status.Step.Label())
		return !status.UnderWay() || !c.Wait, err
	})
	switch {
	case err != nil:
		return err
	case status.State == deletion.Failed:
		return blocked(a.Name, status.Failure, status.Remaining)
	case status.State != deletion.Deleted:
		return s.Done(status, "“%s” is being deleted", a.Name)
	}
	return s.Done(status, "Deleted “%s”%s", a.Name, when(status.Restorable, ". It can be restored until "+preview.RestorableUntil.Local().Format(time.DateOnly)))
}

func blocked(name, failure string, remaining []string) error {
	return WorkFailed("“%s” could not be deleted. %s%s", name, failure, when(len(remaining) > 0, "\nStill there:\n  - "+strings.Join(remaining, "\n  - ")))
}

var trash = collection[deletion.Trashed]{
	Kind:    client.Kind[deletion.Trashed]{Label: "deleted Agent", Prefix: "agt", Identify: func(t deletion.Trashed) (string, string) { return t.AgentID, t.Name }},
	path:    "/trash",
	columns: []string{"NAME", "STATE", "DELETED", "BY", "PURGED", "ID"},
	row: func(t deletion.Trashed) []string {
		return []string{t.Name, string(t.State), ago(t.DeletedAt), t.DeletedBy, ago(t.PurgeAt), t.AgentID}
	},
}

// TrashArg is the first argument of a command on a deleted Agent.
type TrashArg struct {
	Agent string `arg:"" predictor:"trash" help:"Name or ID of the deleted Agent."`
}

type agentTrash struct{}

func (agentTrash) Run(ctx context.Context, s *Session) error { return trash.list(ctx, s, "") }

type agentRestore struct {
	TrashArg
	Name string `arg:"" optional:"" help:"A new name, if another Agent has taken its own."`
}

func (c agentRestore) Run(ctx context.Context, s *Session) error {
	_, path, err := trash.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	restored, err := client.Post[deletion.Restored](ctx, s.API, path+"/restore", struct {
		Name string `json:"name,omitempty"`
	}{c.Name})
	if err != nil {
		return err
	}
	for _, dropped := range restored.Dropped {
		s.Notef("Not restored: %s", dropped)
	}
	return s.Done(restored, "Restored “%s”. It is stopped until you deploy it", restored.Name)
}

type agentPurge struct {
	TrashArg
	ConsentFlag
}

func (c agentPurge) Run(ctx context.Context, s *Session) error {
	doomed, path, err := trash.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	if err := c.confirm(ctx, s, "Delete “"+doomed.Name+"” permanently, with its files? This cannot be undone."); err != nil {
		return err
	}
	if err := s.API.Do(ctx, http.MethodDelete, path, nil); err != nil {
		return err
	}
	s.Step("Remove its files")
	err = client.Poll(ctx, func() (bool, error) {
		left, _, err := trash.find(ctx, s, doomed.AgentID)
		if left.State == deletion.PurgeBlocked {
			return false, blocked(left.Name, left.Failure, left.Remaining)
		}
		return fault.Is(err, fault.NotFound), fault.Ignore(err, fault.NotFound)
	})
	if err != nil {
		return err
	}
	return s.Done(doomed, "Deleted “%s” permanently", doomed.Name)
}
