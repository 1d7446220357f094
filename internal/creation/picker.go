package creation

import (
	"context"
	"slices"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/secret"
)

// pickerSize is how many Secrets of each sort a picker lists before it asks for a search.
const pickerSize = 20

// Choices is what one Secret picker offers.
type Choices struct {
	// Secrets has the usable ones first, and the chosen one even if the search would hide it.
	Secrets []secret.Secret
	HasMore bool
	// Denied holds the IDs of those that the author can see but not use.
	Denied []string
}

// Choices lists the Secrets for one of a form's pickers. If it cannot learn which
// are denied, lastDenied stands.
func (s *Service) Choices(ctx context.Context, actor access.Actor, form Form, field draft.Field, search string, lastDenied []string) (Choices, error) {
	choices, err := s.listChoices(ctx, actor, form, search)
	if err != nil {
		return choices, err
	}
	if id := form.Draft.Value(field); id != "" && !choices.has(id) {
		chosen, err := s.Secrets.Get(ctx, actor, form.NamespaceID, id)
		if fault.Ignore(err, fault.NotFound, fault.Forbidden) != nil {
			return choices, err
		} else if err != nil {
			chosen = secret.Secret{ID: id, Name: "A Secret that is deleted or hidden from you"}
		}
		choices.Secrets = slices.Insert(choices.Secrets, 0, chosen)
	}
	if form.Standing.Permissions.UsesAllSecrets {
		return choices, nil
	}
	listed := make([]string, len(choices.Secrets))
	for i, each := range choices.Secrets {
		listed[i] = each.ID
	}
	if choices.Denied, err = s.Reads.DeniedSecrets(ctx, actor, form.NamespaceID, listed); err != nil {
		s.unanswered(ctx, "denied Secrets", err)
		choices.Denied = lastDenied
	}
	return choices, nil
}

// listChoices keeps the few Secrets that were shared from being lost among the many that were not.
func (s *Service) listChoices(ctx context.Context, actor access.Actor, form Form, search string) (Choices, error) {
	usable, err := s.Secrets.ListUsable(ctx, actor, form.NamespaceID, search, db.Range{Limit: pickerSize})
	choices := Choices{Secrets: usable.Items, HasMore: usable.Next != ""}
	if err != nil || form.Standing.Permissions.UsesAllSecrets {
		return choices, err
	}
	all, err := s.Secrets.List(ctx, actor, form.NamespaceID, search, db.Range{Limit: pickerSize})
	others := slices.DeleteFunc(all.Items, func(each secret.Secret) bool { return choices.has(each.ID) })
	return Choices{Secrets: append(choices.Secrets, others...), HasMore: all.Next != ""}, err
}

func (c Choices) has(id string) bool {
	return slices.ContainsFunc(c.Secrets, func(each secret.Secret) bool { return each.ID == id })
}

// admit drops the edits that would stage a credential which the author may not use,
// whatever the page offered, and says why.
func (w *work) admit(ctx context.Context, edits []draft.Action) (admitted []draft.Action, refusal error) {
	for _, edit := range edits {
		if err := w.requireUsable(ctx, edit); err != nil {
			refusal = fault.Join(refusal, err)
			continue
		}
		admitted = append(admitted, edit)
	}
	return admitted, refusal
}

// requireUsable leaves what is not even an ID for the draft to refuse, which
// keeps it out of the audit trail.
func (w *work) requireUsable(ctx context.Context, edit draft.Action) (err error) {
	namespaceID := w.form.NamespaceID
	if field, id := draft.StagedSecret(edit); naming.IsID("sec", id) {
		check := w.Secrets.RequireUsable
		if field == draft.FieldAccount {
			check = w.Secrets.RequireUsableAccount
		}
		return check(ctx, w.actor, namespaceID, string(field), secret.RefTo(namespaceID, id))
	}
	if chosen, ok := edit.(draft.ChooseSource); ok && naming.IsID("cs", chosen.ID) {
		_, err = w.Sources.RequireUsable(ctx, w.actor, namespaceID, string(draft.FieldSource), chosen.ID)
	}
	return err
}
