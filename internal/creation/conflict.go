package creation

import (
	"cmp"
	"context"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/manager/policy"
	"berth/internal/repository"
	"berth/internal/workspace"
)

// Conflict is both versions of an Agent's settings.
type Conflict struct {
	Saved string `json:"saved"`
	Typed string `json:"typed"`
}

// Overwrite submits the form in place of the version that its conflict shows,
// and of no later one.
type Overwrite struct{}

func (Overwrite) run(ctx context.Context, w *work) error {
	if edits := w.form.Edits; edits != nil && edits.Conflict != nil {
		edits.Settings = edits.Conflict.Saved
	}
	return Submit{}.run(ctx, w)
}

// refuseIfStale keeps both versions in the form if the Agent has changed since the
// author saw it.
func (w *work) refuseIfStale(ctx context.Context, typed agent.Proposal) (agent.Agent, error) {
	edits := w.form.Edits
	current, err := w.Agents.GetFor(ctx, w.actor, access.Update, w.form.NamespaceID, edits.AgentID)
	if err != nil {
		return current, err
	}
	saved, err := w.settingsOf(ctx, current)
	if err != nil {
		return current, err
	}
	savedFiles, typedFiles, err := w.filesToCompare(ctx, current, typed.InitialFiles)
	if edits.Conflict = nil; err != nil || saved+savedFiles == edits.Settings {
		return current, err
	}
	edits.Conflict = &Conflict{Saved: saved + savedFiles, Typed: settingsText(*typed.Name, typed.RepositoryAccess.Complete(), typed.ManagerPermissions, deployment.Snapshot{
		Values: typed.Configuration.Values, SecretBindings: typed.Configuration.SecretBindings, HarnessAuth: typed.HarnessAuth,
		ExecutionMode: w.form.Draft.Harness.Mode(), NativeAdmin: typed.NativeAdmin, Plugins: typed.Plugins,
	}) + typedFiles}
	return current, fault.New(fault.ResourceConflict, "“%s” was changed after you opened this form. Compare the two versions below", current.Name)
}

func (s *Service) settingsOf(ctx context.Context, a agent.Agent) (string, error) {
	snapshot, err := s.Deployments.SnapshotOf(ctx, a)
	return settingsText(a.Name, a.RepositoryAccess, a.ManagerPermissions, snapshot), err
}

func settingsText(name string, asked repository.Access, rules policy.Rules, snapshot deployment.Snapshot) string {
	// The form sets neither how a server is registered nor what its choices resolve to.
	snapshot.Servers, snapshot.Repositories, snapshot.AgentManager = nil, nil, false
	return "Name: " + name + "\n" + accessText(asked) + managerText(rules) + snapshot.Text()
}

func accessText(asked repository.Access) string {
	var text strings.Builder
	text.WriteString("Default profile: " + asked.DefaultProfile.Label() + "\n")
	for _, choice := range asked.Repositories {
		text.WriteString("Repository " + choice.Ref + ": " + cmp.Or(choice.Profile.Label(), "Agent default") + "\n")
	}
	return text.String()
}

func managerText(rules policy.Rules) string {
	var text strings.Builder
	for _, action := range policy.Actions() {
		text.WriteString(action.Label + ": " + rules.For(action).Label() + "\n")
	}
	return text.String()
}

func filesText(files workspace.Files) string {
	var text strings.Builder
	for _, name := range workspace.Names() {
		text.WriteString("\n" + name + ":\n" + files[name] + "\n")
	}
	return text.String()
}

// filesToCompare gives the workspace files of both versions, if the form sets them.
// A deploy that has taken them since is in conflict only with an edit of them.
func (w *work) filesToCompare(ctx context.Context, current agent.Agent, inForm workspace.Files) (saved, typed string, err error) {
	switch typed = filesText(inForm); {
	case w.form.Edits.HasWorkspace:
		return "", "", nil
	case current.NeverDeployed():
		waiting, err := w.Agents.InitialFiles(ctx, current)
		return filesText(waiting), typed, err
	case strings.HasSuffix(w.form.Edits.Settings, typed):
		return typed, typed, nil
	}
	return "\nA deploy has written the workspace files, so this form can no longer change them.\n", typed, nil
}
