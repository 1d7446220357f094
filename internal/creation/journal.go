package creation

import (
	"context"
	"slices"

	"berth/internal/db"
)

// Stage is one of the writes that make an Agent.
type Stage string

// The stages, in the order in which they run.
const (
	StageSecret        Stage = "secret"
	StageSource        Stage = "source"
	StageConfiguration Stage = "configuration"
	StageAgent         Stage = "agent"
	StageGrants        Stage = "grants"
	// StageProvisioning stands in for the last three while a job runs them.
	StageProvisioning Stage = "provisioning"
)

// Entry records a finished stage.
type Entry struct {
	// ResourceID is what the stage made.
	ResourceID string
	// digest recognises the stage's input. For the Agent it is the service
	// principal that came back, and for the grants the version deployed, if any.
	digest string
}

// Journal is what a draft's submits have saved.
type Journal map[Stage]Entry

// Has reports whether a stage has finished.
func (j Journal) Has(stage Stage) bool { return j[stage].ResourceID != "" }

// journalOf leaves out what someone has deleted since, so that a retry makes it again.
func (s *Service) journalOf(ctx context.Context, draftID string) (Journal, error) {
	type line struct {
		stage Stage
		Entry
	}
	lines, err := db.All(ctx, s.DB.Reusing(), func(row db.Row) (l line, err error) {
		err = row.Scan(&l.stage, &l.ResourceID, &l.digest)
		return l, err
	}, `
		SELECT stage, resource_id, input_digest FROM draft_stages
		WHERE draft_id = ? AND CASE stage
		    WHEN 'secret' THEN EXISTS (SELECT 1 FROM secrets WHERE id = resource_id)
		    WHEN 'source' THEN EXISTS (SELECT 1 FROM credential_sources WHERE id = resource_id)
		    WHEN 'configuration' THEN EXISTS (SELECT 1 FROM configurations WHERE id = resource_id)
		    WHEN 'agent' THEN EXISTS (SELECT 1 FROM agents WHERE id = resource_id)
		    ELSE 1 END`, draftID)
	journal := Journal{}
	for _, l := range lines {
		journal[l.stage] = l.Entry
	}
	return journal, err
}

// commit runs a stage's write in one transaction with its journal entry, and
// with the undoing of whatever that stage and the later ones made before.
func (w *work) commit(ctx context.Context, stage Stage, write func(context.Context) (Entry, error)) error {
	return w.rewriteJournal(ctx, func(ctx context.Context) error {
		if err := w.undo(ctx, w.form, stage); err != nil {
			return err
		}
		entry, err := write(ctx)
		if err != nil {
			return err
		}
		return w.note(ctx, w.form.ID, stage, entry)
	})
}

func (s *Service) note(ctx context.Context, draftID string, stage Stage, entry Entry) error {
	return s.DB.Exec(ctx, `INSERT OR REPLACE INTO draft_stages (draft_id, stage, resource_id, input_digest) VALUES (?, ?, ?, ?)`,
		draftID, stage, entry.ResourceID, entry.digest)
}

// rewind undoes a stage and the later ones.
func (w *work) rewind(ctx context.Context, to Stage) error {
	return w.rewriteJournal(ctx, func(ctx context.Context) error { return w.undo(ctx, w.form, to) })
}

func (w *work) rewriteJournal(ctx context.Context, change func(context.Context) error) error {
	return w.atomically(ctx, func(ctx context.Context) (err error) {
		if err := change(ctx); err != nil {
			return err
		}
		w.form.Journal, err = w.journalOf(ctx, w.form.ID)
		return err
	})
}

// undo walks the journal backwards as far as from, and removes what nothing
// else has come to use. A saved Agent is never undone, nor is what it stands on.
func (s *Service) undo(ctx context.Context, form Form, from Stage) error {
	if form.Journal.Has(StageAgent) || form.Journal.Has(StageGrants) || !slices.Contains([]Stage{StageSecret, StageSource, StageConfiguration}, from) {
		return nil
	}
	if err := s.undoStage(ctx, form, StageConfiguration, s.Configurations.DeleteIfUnused); err != nil || from == StageConfiguration {
		return err
	}
	if err := s.undoStage(ctx, form, StageSource, s.Sources.DeleteIfUnused); err != nil || from == StageSource {
		return err
	}
	return s.undoStage(ctx, form, StageSecret, s.Secrets.DeleteIfUnused)
}

func (s *Service) undoStage(ctx context.Context, form Form, stage Stage, remove func(ctx context.Context, namespaceID, id string) error) error {
	if !form.Journal.Has(stage) {
		return nil
	}
	if err := remove(ctx, form.NamespaceID, form.Journal[stage].ResourceID); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `DELETE FROM draft_stages WHERE draft_id = ? AND stage = ?`, form.ID, stage)
}
