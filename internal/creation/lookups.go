package creation

import (
	"context"
	"slices"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/provider"
)

// Lookup is what the list of Credential Sources or of issued accounts offers.
type Lookup struct {
	Options []Option
	// Failed means that the list could not be read. The saved choice still stands.
	Failed bool
	// Unplaceable names the setting that an operator-managed key lacks right now, if any.
	Unplaceable string
}

// Option is one entry of a [Lookup].
type Option struct{ ID, Name string }

// LookUp asks for what the credential field shows: its list, or whether the server
// has an operator-managed key. Its failure concerns that field alone.
func (s *Service) LookUp(ctx context.Context, actor access.Actor, form Form, view draft.View) (found Lookup) {
	var err error
	switch view.CredentialField {
	case draft.FieldAccount:
		found.Options, err = s.accounts(ctx, actor, form)
	case draft.FieldSource:
		found.Options, err = s.sources(ctx, actor, form, view.Target)
	default:
		return Lookup{Unplaceable: s.unplaceable(ctx, form)}
	}
	s.unanswered(ctx, string(view.CredentialField), err)
	found.Failed = err != nil
	if id := form.Draft.Value(view.CredentialField); id != "" && !slices.ContainsFunc(found.Options, func(o Option) bool { return o.ID == id }) {
		found.Options = append(found.Options, Option{ID: id, Name: id})
	}
	return found
}

func (s *Service) unplaceable(ctx context.Context, form Form) string {
	if form.Draft.Method != draft.Operator {
		return ""
	}
	options := agent.Options{HarnessAuth: &agent.HarnessAuth{Method: agent.MethodOperator}, HarnessFixed: form.Draft.Pinned}
	err := s.Agents.CheckTopology(ctx, form.NamespaceID, []byte(form.Draft.JSON), options)
	if fault.Is(err, fault.InvalidRequest) {
		return fault.From(err).Message
	}
	s.unanswered(ctx, "the operator-managed key", err)
	return ""
}

func (s *Service) accounts(ctx context.Context, actor access.Actor, form Form) (options []Option, err error) {
	page, err := s.Secrets.Accounts(ctx, actor, form.NamespaceID, db.Range{Limit: db.MaxLimit})
	for _, account := range page.Items {
		options = append(options, Option{account.ID, account.Name})
	}
	return options, err
}

func (s *Service) sources(ctx context.Context, actor access.Actor, form Form, target provider.Target) (options []Option, err error) {
	usable, err := s.Sources.Usable(ctx, actor, form.NamespaceID, target)
	for _, source := range usable {
		if (source.Type == credential.ChatGPT) == (form.Draft.Method == draft.ChatGPT) {
			options = append(options, Option{source.ID, source.Name})
		}
	}
	return options, err
}
