package preset

import (
	"encoding/json"
	"maps"
	"slices"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// check refuses what no choice of values could mend, and any credential. The
// rest, such as the runtime's schema, waits for real values in the form.
func (t Template) check(namespaceID string) error {
	r, err := t.Render(t.standIns())
	if err != nil {
		return err
	}
	_, filesErr := workspace.Complete(r.Options.InitialFiles)
	return fault.Join(
		t.checkPasswords(r.PasswordVariable),
		fault.Under(agentPath.Pointer(), r.checkName()),
		fault.Under(agentPath.To("initialWorkspaceFiles").Pointer(), filesErr),
		r.checkSecrets(namespaceID),
		fault.Under(configurationPath.Pointer(), r.checkConfiguration()),
	)
}

// standIns gives each required variable an input. A string stands for itself,
// so that a path through a key with its token is as the author wrote it.
func (t Template) standIns() map[string]string {
	inputs := map[string]string{}
	for _, v := range t.Variables {
		if v.Default == nil {
			inputs[v.Name] = map[Type]string{String: tokenFor(v.Name), Number: "1", Boolean: "true"}[v.Type]
		}
	}
	return inputs
}

func tokenFor(name string) string { return "{{ vars." + name + " }}" }

func (t Template) checkPasswords(used string) error {
	var problems []error
	for _, v := range t.Variables {
		if v.Type == Password && v.Name != used {
			problems = append(problems, refuseAt(variablesPath.To(v.Name),
				"The password %s can only be the model credential. Set %s to %q, or remove the variable", v.Name, sourcePath, tokenFor(v.Name)))
		}
	}
	return fault.Join(problems...)
}

func (r Rendered) checkName() error {
	if r.Name == "" {
		return nil
	}
	return naming.Check("Agent name", r.Name)
}

func (r Rendered) checkSecrets(namespaceID string) error {
	var problems []error
	if auth := r.Options.HarnessAuth; auth != nil && auth.Source != nil {
		ref := *auth.Source
		if auth.IsIssued() {
			ref = secret.RefTo(ref.NamespaceID, ref.ID)
		}
		problems = append(problems, checkRef(sourcePath, ref, namespaceID))
	}
	for _, name := range slices.Sorted(maps.Keys(r.SecretBindings)) {
		problems = append(problems, checkRef(configurationPath.To("secretBindings", name, "source"), r.SecretBindings[name].Source, namespaceID))
	}
	return fault.Join(problems[:min(len(problems), configuration.MaxBindings)]...)
}

// checkRef names the place in its message too, since the editor is one field.
func checkRef(path jsondoc.Path, ref secret.Ref, namespaceID string) error {
	if err := ref.Check(path.Pointer(), namespaceID); err != nil {
		problem := fault.From(err).Problems()[0]
		return fault.Invalid(problem.Path, "Correct %s. %s", path, problem.Message)
	}
	return nil
}

func (r Rendered) checkConfiguration() error {
	values := r.Values
	if values == nil {
		values = json.RawMessage("{}")
	}
	doc, err := configuration.ParseDocument(string(values))
	if err != nil {
		return err
	}
	// The form asks for a Secret wherever the template binds none.
	names := slices.AppendSeq(doc.Survey().Names(), maps.Keys(r.SecretBindings))
	slices.Sort(names)
	return configuration.Check(values, slices.Compact(names))
}
