package creation

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/naming"
)

var errNoDraft = fault.New(fault.NotFound, "You have no such draft in this Namespace")

const selectForms = `SELECT id, namespace_id, author_id, coalesce(agent_id, ''), updated_at, sealed_form FROM drafts`

func (s *Service) load(ctx context.Context, actor access.Actor, namespaceID, id string) (Form, error) {
	if !naming.IsID(draftPrefix, id) {
		return Form{}, errNoDraft
	}
	found, err := db.Get(ctx, s.DB.Reusing(), nil, scanStored, selectForms+` WHERE id = ?`, id)
	switch {
	case err != nil:
		return Form{}, err
	case found.form.ID == "":
		return emptyForm(actor, namespaceID, id), nil
	case found.form.authorID != actor.ID || found.form.NamespaceID != namespaceID:
		return Form{}, errNoDraft
	}
	form, err := s.unseal(found)
	if err != nil {
		return Form{}, err
	}
	form.Journal, err = s.journalOf(ctx, id)
	return form, err
}

func emptyForm(author access.Actor, namespaceID, id string) Form {
	return Form{ID: id, NamespaceID: namespaceID, Content: Content{Draft: draft.New()}, authorID: author.ID}
}

// save seals the content, because people paste keys into the JSON.
func (s *Service) save(ctx context.Context, form Form) error {
	sealed, err := s.Sealer.SealJSON(form.ID, form.Content)
	if err != nil {
		return err
	}
	var editedID string
	if form.Edits != nil {
		editedID = form.Edits.AgentID
	}
	return s.DB.Exec(ctx, `
		INSERT INTO drafts (id, namespace_id, author_id, updated_at, sealed_form, agent_id) VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, ''))
		ON CONFLICT (id) DO UPDATE SET updated_at = ?4, sealed_form = ?5`,
		form.ID, form.NamespaceID, form.authorID, time.Now(), sealed, editedID)
}

// finish lets go of a draft's text, and notes where it led.
func (s *Service) finish(ctx context.Context, form Form, agentID, versionID string) error {
	if err := s.note(ctx, form.ID, StageGrants, Entry{agentID, versionID}); err != nil {
		return err
	}
	if err := s.dropCorrectedKey(ctx, form); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `UPDATE drafts SET sealed_form = NULL WHERE id = ?`, form.ID)
}

// stored is a draft's row. Requests can share it, because each unseals content of its own.
type stored struct {
	form   Form
	sealed []byte
}

func scanStored(row db.Row) (s stored, err error) {
	err = row.Scan(&s.form.ID, &s.form.NamespaceID, &s.form.authorID, &s.form.editedID, &s.form.UpdatedAt, &s.sealed)
	return s, err
}

func (s *Service) scan(row db.Row) (Form, error) {
	found, err := scanStored(row)
	if err != nil {
		return Form{}, err
	}
	return s.unseal(found)
}

func (s *Service) unseal(found stored) (form Form, err error) {
	form = found.form
	if form.Finished = found.sealed == nil; !form.Finished {
		err = s.Sealer.OpenJSON(form.ID, found.sealed, &form.Content)
	}
	// With its Agent deleted, the text is still good for making a new one.
	if form.editedID == "" {
		form.Edits = nil
	}
	return form, err
}
