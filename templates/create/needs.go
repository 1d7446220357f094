package create

import "berth/internal/draft"

// need is something that a submit still lacks, and the field where it goes.
type need struct {
	field draft.Field
	label string
}

func (v *View) needs() (needs []need) {
	for _, field := range v.Missing {
		needs = append(needs, need{field, v.neededLabel(field)})
	}
	if v.unplaceable() {
		needs = append(needs, need{draft.FieldMethod, "A setting of the server"})
	}
	if v.Repositories.Blocked != nil {
		needs = append(needs, need{draft.FieldRepositories, "A fix in Repository access"})
	} else if v.NeedsRepository() {
		needs = append(needs, need{draft.FieldRepositories, "A repository"})
	}
	if v.PluginsProblem != "" {
		needs = append(needs, need{draft.FieldPlugins, "A fix in Plugin selections JSON"})
	}
	if v.Problem != "" || len(v.Literals) > 0 {
		needs = append(needs, need{draft.FieldJSON, "A fix in Configuration JSON"})
	}
	if len(needs) > 0 || !v.Refused() {
		return needs
	}
	// Some problems, such as a name that is taken, are found only by a submit.
	for _, problem := range v.Problems {
		if problem.Field != "" {
			return []need{{draft.Field(problem.Field), "A fix in the marked field"}}
		}
	}
	return nil
}

var neededLabels = map[draft.Field]string{
	draft.FieldName: "A name", draft.FieldBaseURL: "A base URL", draft.FieldKey: "An API key",
	draft.FieldSource: "A Credential Source", draft.FieldAccount: "An issued account",
	draft.FieldSecret: "A Secret with the API key", draft.FieldModel: "A model", draft.FieldManualModel: "A model",
}

func (v *View) neededLabel(field draft.Field) string {
	switch {
	case field == v.CredentialField && v.Draft.Method == draft.ChatGPT:
		return "A ChatGPT sign-in"
	case field == v.CredentialField && v.Draft.Method == draft.AccessToken:
		return "A token"
	}
	if name, ok := field.Binding(); ok {
		return "A Secret for " + name
	}
	return neededLabels[field]
}
