// Package creation turns the Create Agent form into an Agent.
//
// It keeps each draft, sealed, for its author, and runs the form's commands.
// Submitting writes in stages, and each stage commits together with its entry
// in the draft's journal. So submitting again continues from the journal,
// discarding walks it backwards, and an unknown outcome is answered by reading it.
package creation

import (
	"cmp"
	"context"
	"log/slog"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/catalog"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/deletion"
	"berth/internal/deployment"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/gitproxy"
	"berth/internal/keyed"
	"berth/internal/naming"
	"berth/internal/preset"
	"berth/internal/provider"
	"berth/internal/provisioning"
	"berth/internal/seal"
	"berth/internal/secret"
	"berth/internal/slack"
	"berth/internal/workspace/editor"
)

const draftPrefix = "dft"

// Form is a draft with what its submits have saved so far.
type Form struct {
	ID          string
	NamespaceID string
	Content
	Journal  Journal
	Standing Standing
	// Finished means that the Agent is complete and the form's text is gone.
	Finished  bool
	UpdatedAt time.Time

	authorID string
	// editedID is the Agent that it edits. Unlike Edits, it outlasts the text.
	editedID string
}

// Locked reports whether a saved Configuration holds the JSON, and the inputs
// that rewrite it, still so that a retry can reuse it.
func (f Form) Locked() bool { return f.Journal.Has(StageConfiguration) }

// HasSavedKey reports whether an earlier submit saved a key for this provider,
// so that none needs to be typed.
func (f Form) HasSavedKey() bool {
	return strings.HasPrefix(f.Journal[StageSecret].digest, f.Draft.KeyScope()+" ")
}

// AgentID is the Agent that a finished form made, even if it is gone by now.
func (f Form) AgentID() string { return f.Journal[StageGrants].ResourceID }

// VersionID is the version that a finished form deployed, if any.
func (f Form) VersionID() string { return f.Journal[StageGrants].digest }

// Content is the sealed part of a form.
type Content struct {
	Draft draft.Draft `json:"draft"`
	// Flagged are the last submit's problems whose inputs have not changed since.
	Flagged []fault.Detail `json:"flagged,omitempty"`
	// Edits is set if the form changes a saved Agent instead of making one.
	Edits *Original `json:"edits,omitempty"`
	// Unproven is set if the form reopens an Agent that never ran with the key typed for it.
	Unproven *Unproven `json:"unproven,omitempty"`
	// SignIn is the latest ChatGPT sign-in, for as long as that is the method.
	SignIn *credential.SignIn `json:"signIn,omitempty"`
	// SourceRefusal and Failure stand until the next submit.
	SourceRefusal string   `json:"sourceRefusal,omitempty"`
	Failure       *Failure `json:"failure,omitempty"`
}

// Service holds the operations of the form.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Log            *slog.Logger
	Reads          Reads
	Secrets        *secret.Service
	Sources        *credential.Service
	Configurations *configuration.Service
	Agents         *agent.Service
	Connections    *connection.Service
	Deployments    *deployment.Service
	Deletions      *deletion.Service
	Catalog        *catalog.Service
	GitProxy       *gitproxy.Proxy
	Presets        *preset.Service
	Slack          *slack.Directory
	Workspaces     *editor.Service
	Provisionings  *provisioning.Service
	// PreflightTimeout bounds the checks that come before any write.
	PreflightTimeout time.Duration

	// busy gives each draft to one request at a time.
	busy    keyed.Mutex
	shelves shelves
}

// NewDraftID names a draft. Nothing is stored until something is entered in it.
func NewDraftID() string { return naming.NewID(draftPrefix) }

// Open returns one of actor's drafts, or an empty form if the ID is unused.
func (s *Service) Open(ctx context.Context, actor access.Actor, namespaceID, id string) (Form, error) {
	// Someone who may not have a form is told so, whatever draft they ask for.
	form, loadErr := s.load(ctx, actor, namespaceID, id)
	standing, err := s.standingOf(ctx, actor, namespaceID, form.editedID)
	if err := cmp.Or(err, loadErr); err != nil {
		return Form{}, err
	}
	form.Standing, form.Draft = standing, standing.fit(form.Draft)
	return form, nil
}

// Summary is a draft as a list shows it.
type Summary struct {
	ID        string
	Name      string
	Provider  provider.Kind
	UpdatedAt time.Time
}

// Unfinished lists actor's latest drafts of new Agents in a Namespace. One that is
// being deployed is left out: it waits for nobody, and is listed as its Agent.
func (s *Service) Unfinished(ctx context.Context, actor access.Actor, namespaceID string) ([]Summary, error) {
	if err := s.Access.Enter(ctx, actor, namespaceID); err != nil {
		return nil, err
	}
	return db.All(ctx, s.DB.Reusing(), func(row db.Row) (Summary, error) {
		form, err := s.scan(row)
		name := naming.Shorten(strings.TrimSpace(form.Draft.Name), naming.MaxLength)
		return Summary{form.ID, name, form.Draft.Provider, form.UpdatedAt}, err
	}, selectForms+`
		WHERE author_id = ? AND namespace_id = ? AND sealed_form IS NOT NULL AND agent_id IS NULL
		  AND NOT EXISTS (SELECT 1 FROM draft_stages WHERE draft_id = drafts.id AND stage = ?)
		ORDER BY updated_at DESC LIMIT ?`,
		actor.ID, namespaceID, StageProvisioning, db.DefaultLimit)
}
