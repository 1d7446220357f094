package remote

import (
	"context"
	"strings"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/preset"
	"berth/internal/provider"
	"berth/internal/repository"
)

// formFlags are inputs of the Create Agent form, whose own rules turn them into a Configuration.
type formFlags struct {
	Provider string            `enum:"openai,anthropic,compatible,offline-echo," default:"" placeholder:"NAME" help:"openai, anthropic, compatible or offline-echo. The default is Offline echo, which needs no account."`
	Model    string            `placeholder:"ID" help:"The model's ID, exactly as its provider has it."`
	BaseURL  string            `placeholder:"URL" help:"Address of an OpenAI-compatible endpoint. Implies --provider compatible."`
	Harness  string            `enum:"openclaw,codex," default:"" placeholder:"NAME" help:"openclaw (the default) or codex."`
	Repo     []string          `sep:"none" placeholder:"NAME" predictor:"repo" help:"A repository that it may use. Repeatable."`
	Profile  string            `enum:"git-read,git-write,git-full," default:"" placeholder:"NAME" help:"What it may do to them: git-read (the default), git-write or git-full."`
	Preset   string            `placeholder:"NAME" predictor:"preset" help:"Start from a Preset."`
	Var      map[string]string `mapsep:"none" placeholder:"NAME=VALUE" help:"A value for one of the Preset's variables. Repeatable."`
}

// flagsOfFields says which flag mends a problem at each of the form's fields.
var flagsOfFields = map[draft.Field]string{
	draft.FieldProvider: "--provider", draft.FieldBaseURL: "--base-url", draft.FieldHarness: "--harness",
	draft.FieldModel: "--model", draft.FieldManualModel: "--model", draft.FieldRepositories: "--repo",
}

// propose fills in the form. The proposal's HarnessAuth is the Preset's, if any.
func (f formFlags) propose(ctx context.Context, s *Session, name string, hasCredential bool) (p agent.Proposal, offersGateway bool, err error) {
	rendered, err := f.render(ctx, s)
	if err != nil {
		return p, false, err
	}
	actions, err := f.actions(rendered, hasCredential)
	if err != nil {
		return p, false, err
	}
	form, err := draft.ApplyAll(draft.New(), append(actions, draft.SetName{Text: name})...)
	if err != nil {
		return p, false, atFlags(err)
	}
	plan, err := form.Plan(true)
	if err != nil {
		return p, false, atFlags(err)
	}
	p = agent.Proposal{Name: &plan.Name, Options: rendered.Options, Configuration: configuration.Input{
		Kind: configuration.KindAgent, Values: plan.Values, SecretBindings: configuration.BindSecrets(s.Namespace.ID, plan.Bindings),
	}}
	p.ExecutionMode, p.RepositoryAccess = "", new(plan.Draft.RepositoryAccess.Complete())
	if !hasCredential && (rendered.PasswordVariable != "" || p.HarnessAuth == nil && form.Provider.NeedsKey()) {
		return p, false, fault.Invalid("", "%s needs an API key. Pipe it in with --key-stdin, or name its Secret with --secret", form.Provider.Label())
	}
	return p, plan.Credential.Register, nil
}

func (f formFlags) render(ctx context.Context, s *Session) (none preset.Rendered, _ error) {
	if f.Preset == "" {
		if len(f.Var) > 0 {
			return none, fault.Invalid("", "--var fills in a Preset. Name one with --preset")
		}
		return none, nil
	}
	chosen, _, err := presets.find(ctx, s, f.Preset)
	if err != nil {
		return none, err
	}
	for name := range f.Var {
		if names := variablesOf(chosen); !names[name] {
			return none, fault.Invalid("", "“%s” has no variable “%s” that --var can set. A key goes in --key-stdin or --secret", chosen.Name, name)
		}
	}
	rendered, err := chosen.Template.Render(f.Var)
	return rendered, withHints(err, func(path string) string {
		name, isVariable := strings.CutPrefix(path, "/variables/")
		return when(isVariable, "--var "+name+"=…")
	})
}

func variablesOf(p preset.Preset) map[string]bool {
	settable := map[string]bool{}
	for _, variable := range p.Template.Variables {
		settable[variable.Name] = variable.Type != preset.Password
	}
	return settable
}

// actions are in the order of the page, so that none undoes another.
func (f formFlags) actions(from preset.Rendered, hasCredential bool) (actions []draft.Action, _ error) {
	kind := provider.Kind(f.Provider)
	switch {
	case f.BaseURL != "" && kind != "" && kind != provider.Compatible:
		return nil, fault.Invalid("", "%s has its own address. Leave out --base-url or --provider", kind.Label())
	case f.BaseURL != "":
		kind = provider.Compatible
	case kind != "" || f.Preset != "":
	case f.Model != "" || hasCredential:
		return nil, fault.Invalid("", "Say whose model or key this is: add --provider openai, --provider anthropic or --base-url")
	default:
		kind = provider.Echo
	}
	add := func(given bool, action draft.Action) {
		if given {
			actions = append(actions, action)
		}
	}
	saved := draft.Saved{Values: from.Values, Bindings: from.SecretBindings.SecretIDs(), RepositoryAccess: from.Options.RepositoryAccess.Complete()}
	if from.Options.ExecutionMode == harness.Codex.Mode() {
		saved.Harness = harness.Codex
	}
	add(f.Preset != "", draft.Fill{With: saved})
	add(kind != "", draft.ChooseProvider{Kind: kind})
	add(f.Harness != "", draft.ChooseHarness{ID: harness.ID(f.Harness)})
	add(f.BaseURL != "", draft.SetBaseURL{Text: f.BaseURL})
	add(f.Model != "", draft.TypeModel{Text: f.Model})
	add(f.Profile != "", draft.SetDefaultProfile{Profile: repository.Profile(f.Profile)})
	for _, ref := range f.Repo {
		add(true, draft.ChooseRepository{Ref: ref, On: true})
	}
	return actions, nil
}

func atFlags(err error) error {
	return withHints(err, func(field string) string { return flagsOfFields[draft.Field(field)] })
}

// withHints lists the problems of err, each with what hint says of its path.
func withHints(err error, hint func(path string) string) error {
	if err == nil || fault.Is(err, fault.Internal) {
		return err
	}
	var lines []string
	for _, problem := range fault.From(err).Problems() {
		flag := hint(problem.Path)
		lines = append(lines, problem.Message+when(flag != "", " ("+flag+")"))
	}
	return fault.New(fault.From(err).Code, "%s", strings.Join(lines, "\n"))
}
