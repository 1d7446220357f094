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

const selectForms = `SELECT id, namespace_id, author_id, updated_at, sealed_form FROM drafts`

func (s *Service) load(ctx context.Context, actor access.Actor, namespaceID, id string) (Form, error) {
	if !naming.IsID(draftPrefix, id) {
		return Form{}, errNoDraft
	}
	form, err := db.Get(ctx, s.DB, nil, s.scan, selectForms+` WHERE id = ?`, id)
	switch {
	case err != nil:
		return Form{}, err
	case form.ID == "":
		return emptyForm(actor, namespaceID, id), nil
	case form.authorID != actor.ID || form.NamespaceID != namespaceID:
		return Form{}, errNoDraft
	}
	if form.Journal, err = s.journalOf(ctx, id); err != nil || form.Fixes == nil {
		return form, err
	}
	// With its Agent deleted, the text is still good for making a new one.
	if _, err = s.Agents.Load(ctx, form.Fixes.AgentID); fault.Is(err, fault.NotFound) {
		form.Fixes, err = nil, nil
	}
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
	return s.DB.Exec(ctx, `
		INSERT INTO drafts (id, namespace_id, author_id, updated_at, sealed_form) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT (id) DO UPDATE SET updated_at = ?4, sealed_form = ?5`,
		form.ID, form.NamespaceID, form.authorID, time.Now(), sealed)
}

func (s *Service) scan(row db.Row) (form Form, err error) {
	var sealed []byte
	if err := row.Scan(&form.ID, &form.NamespaceID, &form.authorID, &form.UpdatedAt, &sealed); err != nil {
		return form, err
	}
	if form.Finished = sealed == nil; !form.Finished {
		err = s.Sealer.OpenJSON(form.ID, sealed, &form.Content)
	}
	return form, err
}
