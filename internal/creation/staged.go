package creation

import (
	"context"

	"berth/internal/access"
	"berth/internal/naming"
	"berth/internal/secret"
)

// KeyInput is a model key for an Agent that is about to be created.
type KeyInput struct {
	Name  string `json:"name" doc:"The Agent's. The Secret is named after it."`
	Value string `json:"value"`
}

// StagedKey is a Secret, and the draft whose journal has it.
type StagedKey struct {
	ID     string        `json:"id"`
	Secret secret.Secret `json:"secret"`
}

// StageKey runs only the Secret stage of a new draft, for a client that does the
// rest itself. [Service.Discard] then takes back a key that no Agent came to use,
// even for someone who may not delete Secrets.
func (s *Service) StageKey(ctx context.Context, actor access.Actor, namespaceID string, in KeyInput) (StagedKey, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return StagedKey{}, err
	}
	if err := naming.Check("Agent name", in.Name); err != nil {
		return StagedKey{}, err
	}
	w := &work{Service: s, actor: actor, form: emptyForm(actor, namespaceID, NewDraftID())}
	w.form.Draft.Name = in.Name
	staged := StagedKey{ID: w.form.ID}
	err := w.commit(ctx, StageSecret, func(ctx context.Context) (_ Entry, err error) {
		if staged.Secret, err = w.saveSecret(ctx, "key", in.Value); err != nil {
			return Entry{}, err
		}
		return Entry{ResourceID: staged.Secret.ID}, w.save(ctx, w.form)
	})
	return staged, err
}
