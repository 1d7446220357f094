package console

import (
	"cmp"
	"strings"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/secret"
	"berth/templates/secrets"
	"berth/templates/ui"
)

func listSecrets(r *request) error { return r.renderSecrets(secrets.ListView{}) }

func createSecret(r *request) error {
	name := r.posted("name")
	created, err := r.app.Secrets.Create(r.ctx, r.actor, r.namespaceID, secret.Input{Name: strings.TrimSpace(name), Value: r.posted("value")})
	switch {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderSecrets(secrets.ListView{NewSecret: secrets.Typed{Name: name, Problems: r.problemsOf(err)}})
	}
	return r.done("Created the Secret “"+created.Name+"”", r.links().Secrets())
}

func issueAccount(r *request) error {
	name := r.posted(secrets.AccountName)
	issued, err := r.app.Secrets.IssueAccount(r.ctx, r.actor, r.namespaceID, secret.Input{Name: strings.TrimSpace(name), Value: r.posted(secrets.AccountToken)})
	switch {
	case isDenial(err):
		return err
	case err != nil:
		problems := r.problemsOf(err)
		for i, problem := range problems {
			if problem.Field != "" {
				problems[i].Field = secrets.AccountPrefix + problem.Field
			}
		}
		return r.renderSecrets(secrets.ListView{NewAccount: secrets.Typed{Name: name, Problems: problems}})
	}
	return r.done("Issued the account “"+issued.Name+"”. Share it with those who may use it", r.links().Secret(issued.ID, ""))
}

func showSecret(r *request) error { return r.renderSecret(nil, nil, nil) }

func renameSecret(r *request) error {
	name := r.posted("name")
	if _, err := r.app.Secrets.Update(r.ctx, r.actor, r.namespaceID, r.id(), secret.Patch{Name: new(strings.TrimSpace(name))}); err != nil {
		return r.renderSecret(&name, err, nil)
	}
	return r.done("Saved the name", r.links().Secret(r.id(), ""))
}

func replaceSecret(r *request) error {
	if _, err := r.app.Secrets.Update(r.ctx, r.actor, r.namespaceID, r.id(), secret.Patch{Value: new(r.posted("value"))}); err != nil {
		return r.renderSecret(nil, err, nil)
	}
	return r.done("Replaced the value", r.links().Secret(r.id(), ""))
}

func deleteSecret(r *request) error {
	if err := r.app.Secrets.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the Secret", r.links().Secrets())
}

func (r *request) renderSecrets(view secrets.ListView) error {
	listing, place := r.listing(string(ui.Secrets))
	page, err := r.app.Secrets.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	view.Listing, view.Secrets = listing, page.Items
	if view.Issued, err = r.app.Secrets.IssuedAmong(r.ctx, page.Items...); err != nil {
		return err
	}
	view.MayCreate = r.may(access.Create, access.Secret(r.namespaceID, ""))
	view.MayIssue = view.MayCreate && r.may(access.Administer, access.Namespace(r.namespaceID))
	return screen(r, secrets.List, view, view.Problems())
}

func (r *request) renderSecret(typedName *string, refusal, shareRefusal error) (err error) {
	if isDenial(refusal) {
		return refusal
	}
	target := access.Secret(r.namespaceID, r.id())
	view := secrets.SecretView{Problems: r.problemsOf(refusal), MayUpdate: r.may(access.Update, target), MayDelete: r.may(access.Delete, target)}
	if view.Secret, err = r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	if view.Uses, err = r.app.Secrets.Uses(r.ctx, r.actor, r.namespaceID, r.id(), usesShown); err != nil {
		return err
	}
	if view.Outdated, err = r.outdated(view.Secret, view.Uses.Items); err != nil {
		return err
	}
	issued, err := r.app.Secrets.IssuedAmong(r.ctx, view.Secret)
	if view.IsIssued = len(issued) > 0; err != nil {
		return err
	}
	path := string(ui.Secrets) + "/" + view.Secret.ID
	if view.Holders, err = r.holders(target, path, path+"/access", shareRefusal); err != nil {
		return err
	}
	view.TypedName = *cmp.Or(typedName, &view.Secret.Name)
	return screen(r, secrets.Secret, view, append(view.Problems, view.Holders.Problems...))
}

// outdated returns the Agents, among the users of a replaced Secret that the viewer can see, that need a redeploy.
func (r *request) outdated(replaced secret.Secret, uses []access.Use) (found []secrets.Outdated, _ error) {
	for _, use := range uses {
		if replaced.Generation == 1 || use.Kind != access.KindAgent || use.ID == "" {
			continue
		}
		a, err := r.app.Agents.Get(r.ctx, r.actor, r.namespaceID, use.ID)
		if err := fault.Ignore(err, fault.NotFound); err != nil {
			return nil, err
		}
		if !a.Runtime.NeedsRedeploy {
			continue
		}
		undeployed, err := r.app.Deployments.Undeployed(r.ctx, a)
		if err != nil {
			return nil, err
		}
		found = append(found, secrets.Outdated{Agent: a, Undeployed: undeployed, MayDeploy: r.may(access.Deploy, access.Agent(r.namespaceID, a.ID))})
	}
	return found, nil
}
