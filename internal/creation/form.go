// Package creation turns the Create Agent form into an Agent.
//
// It keeps each draft, sealed, for its author, and runs the form's commands.
// Submitting writes in stages, and each stage commits together with its entry
// in the draft's journal. So submitting again continues from the journal,
// discarding walks it backwards, and an unknown outcome is answered by reading it.
package creation

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/keyed"
	"berth/internal/naming"
	"berth/internal/seal"
	"berth/internal/secret"
)

// Lifetime is how long a draft is kept after its last change.
const Lifetime = 30 * 24 * time.Hour

const draftPrefix = "dft"

// Form is a draft with what its submits have saved so far.
type Form struct {
	ID          string
	NamespaceID string
	Content
	Journal Journal
	// Finished means that the Agent is complete and the form's text is gone.
	Finished  bool
	UpdatedAt time.Time

	authorID string
}

// Content is the sealed part of a form.
type Content struct {
	Draft draft.Draft `json:"draft"`
	// Flagged are the last submit's problems whose inputs have not changed since.
	Flagged []fault.Detail `json:"flagged,omitempty"`
	// Fixes is set if the form changes a saved Agent instead of making one.
	Fixes *Original `json:"fixes,omitempty"`
}

// Original is a saved Agent as it was when its form was opened.
type Original struct {
	AgentID         string `json:"agentId"`
	ConfigurationID string `json:"configurationId"`
	Generation      int    `json:"generation"`
}

// Service holds the operations of the form.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Secrets        *secret.Service
	Configurations *configuration.Service
	Agents         *agent.Service
	Connections    *connection.Service
	Deployments    *deployment.Service
	Deletions      *deletion.Service
	// PreflightTimeout bounds the checks that come before any write.
	PreflightTimeout time.Duration

	// busy gives each draft to one request at a time.
	busy keyed.Mutex
}

// NewDraftID names a draft. Nothing is stored until something is entered in it.
func NewDraftID() string { return naming.NewID(draftPrefix) }

var errNoDraft = fault.New(fault.NotFound, "You have no such draft in this Namespace")

// Open returns one of actor's drafts, or an empty form if the ID is unused.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, id string) (Form, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return Form{}, err
	}
	return s.load(ctx, actor, namespaceID, id)
}

// Unfinished lists actor's latest drafts in a Namespace, without their journals.
func (s *Service) Unfinished(ctx context.Context, actor access.Actor, namespaceID string) ([]Form, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	return db.All(ctx, s.DB, s.scan, selectForms+`
		WHERE author_id = ? AND namespace_id = ? AND sealed_form IS NOT NULL ORDER BY updated_at DESC LIMIT ?`,
		actor.ID, namespaceID, db.DefaultLimit)
}

// Discard removes one of actor's drafts, and whatever its stages made that
// nothing uses.
func (s *Service) Discard(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return err
	}
	unlock, err := s.busy.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	form, err := s.load(ctx, actor, namespaceID, id)
	if err != nil || form.Finished {
		return err
	}
	return s.DB.Write(ctx, func(ctx context.Context) error {
		if err := s.undo(ctx, form, StageSecret); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM drafts WHERE id = ?`, id)
	})
}

// Expire discards the drafts that nobody has touched for their [Lifetime].
func (s *Service) Expire(ctx context.Context) error {
	return s.DB.Write(ctx, func(ctx context.Context) error {
		cutoff := time.Now().Add(-Lifetime)
		expired, err := db.All(ctx, s.DB, s.scan, selectForms+` WHERE updated_at < ? AND sealed_form IS NOT NULL`, cutoff)
		if err != nil {
			return err
		}
		for _, form := range expired {
			if form.Journal, err = s.journalOf(ctx, form.ID); err != nil {
				return err
			}
			if err := s.undo(ctx, form, StageSecret); err != nil {
				return err
			}
		}
		return s.DB.Exec(ctx, `DELETE FROM drafts WHERE updated_at < ?`, cutoff)
	})
}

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
