package creation

import (
	"cmp"
	"context"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/credential"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/outbound"
	"berth/internal/secret"
)

// Parts are what an Agent that is about to be created will stand on. Each may be left out.
type Parts struct {
	Name          string               `json:"name" doc:"The Agent's. The Secret and the Credential Source are named after it."`
	Value         *string              `json:"value,omitempty" doc:"A model key, to store as a Secret."`
	Source        *SourcePart          `json:"source,omitempty"`
	Configuration *configuration.Input `json:"configuration,omitempty"`
}

// SourcePart is a Credential Source for the model key.
type SourcePart struct {
	Type     credential.Type   `json:"type"`
	Config   credential.Config `json:"config,omitzero" required:"false"`
	SecretID string            `json:"secretId,omitempty" doc:"The Secret that holds the key, if no value is given."`
}

// Address is the typed address that staging the parts checks, if there is one.
func (p Parts) Address() string {
	if p.Source == nil {
		return ""
	}
	return p.Source.Config.BaseURL
}

// Staged is a draft, and what its journal has.
type Staged struct {
	ID              string        `json:"id"`
	Secret          secret.Secret `json:"secret,omitzero" required:"false"`
	SourceID        string        `json:"sourceId,omitempty"`
	ConfigurationID string        `json:"configurationId,omitempty"`
}

// StageParts runs the stages before the Agent's in a new draft, for a client that
// does the rest itself. Discarding the draft, or its expiry, then takes back what
// no Agent came to use, even for someone who may not delete such things.
func (s *Service) StageParts(ctx context.Context, actor access.Actor, namespaceID string, in Parts) (staged Staged, err error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return staged, err
	}
	if err := naming.Check("Agent name", in.Name); err != nil {
		return staged, err
	}
	w := &work{Service: s, actor: actor, form: emptyForm(actor, namespaceID, NewDraftID())}
	w.form.Draft.Name = in.Name
	err = s.DB.Write(outbound.LookUp(ctx, in.Address()), func(ctx context.Context) (err error) {
		if err := w.save(ctx, w.form); err != nil {
			return err
		}
		staged, err = w.stageParts(ctx, in)
		return err
	})
	return staged, err
}

func (w *work) stageParts(ctx context.Context, in Parts) (staged Staged, err error) {
	staged.ID = w.form.ID
	if in.Value != nil {
		err := w.commit(ctx, StageSecret, func(ctx context.Context) (_ Entry, err error) {
			staged.Secret, err = w.saveSecret(ctx, "key", *in.Value)
			return Entry{ResourceID: staged.Secret.ID}, err
		})
		if err != nil {
			return staged, err
		}
	}
	if part := in.Source; part != nil {
		if (part.SecretID == "") == (in.Value == nil) {
			return staged, fault.Invalid("/source/secretId", "Give the key either as a value or as the ID of its Secret")
		}
		if staged.SourceID, err = w.register(ctx, in.Name, part.Type, part.Config, cmp.Or(part.SecretID, staged.Secret.ID)); err != nil {
			return staged, fault.Under("/source", err)
		}
	}
	if in.Configuration != nil {
		err = fault.Under("/configuration", w.configurationStage(ctx, *in.Configuration))
		staged.ConfigurationID = w.form.Journal[StageConfiguration].ResourceID
	}
	return staged, err
}
