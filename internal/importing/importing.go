// Package importing makes Agents from the home of an OpenClaw that is run by hand.
//
// The legacy package reads the home. Here each of its agents gets settings of
// its own, as the only agent of its runtime, with every key taken out. That plan
// is shown as a preview, or written in one transaction by the usual operations.
// Whatever is dropped on the way is reported, by its place and never its value.
package importing

import (
	"context"
	"maps"
	"slices"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/legacy"
	"berth/internal/outbound"
	"berth/internal/seal"
	"berth/internal/secret"
)

// The fields that a refusal can name. An Agent's name lies at its ID beneath AgentsPath.
const (
	SourcePath = "/source"
	AgentsPath = "/agents"
)

// Input is a home, and what to make of it.
type Input struct {
	Source legacy.Source     `json:"source"`
	Agents map[string]string `json:"agents,omitempty" doc:"The agents to import, by their IDs in OpenClaw, each with its name in Berth. An empty name keeps its own. Left out, all are imported."`
	Name   string            `json:"name,omitempty" doc:"The name of the only agent, or of the default one. If it is the ID of one of several, only that one is imported."`
}

// Report is what an import would do, or has done. It holds no key.
type Report struct {
	Agents  []ImportedAgent   `json:"agents"`
	Secrets []ImportedSecret  `json:"secrets"`
	LeftOut []legacy.Omission `json:"leftOut"`
	// Problems would have the import refused. Only a preview has any.
	Problems []fault.Detail `json:"problems"`
}

// ImportedAgent is one agent of the home as Berth has it.
type ImportedAgent struct {
	// ID is empty in a preview. OpenClawID is what the home calls it.
	ID         string `json:"id,omitempty"`
	OpenClawID string `json:"openclawId"`
	Name       string `json:"name"`
	// FreeName is a name to try, if Name is taken.
	FreeName string `json:"freeName,omitempty"`
	Model    string `json:"model,omitempty"`
	// ModelKey names the Secret that it uses through the Credential Gateway.
	ModelKey string   `json:"modelKey,omitempty"`
	Channels []string `json:"channels"`
	// Files counts those of its workspace, and MemoryFiles the ones among them that are its memory.
	Files       int `json:"files"`
	MemoryFiles int `json:"memoryFiles"`
}

// ImportedSecret is one key of the home.
type ImportedSecret struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// From is the place where the home has it.
	From string `json:"from"`
	// Existing means that a Secret held this value already, and no other is made.
	Existing bool `json:"existing"`
	// Agents has the OpenClaw IDs of those that use it.
	Agents []string `json:"agents"`
}

// Service holds the operations that import a home.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Sealer         *seal.Sealer
	Secrets        *secret.Service
	Sources        *credential.Service
	Configurations *configuration.Service
	Connections    *connection.Service
	Agents         *agent.Service
}

// Preview reports what [Service.Import] would do, and writes nothing.
func (s *Service) Preview(ctx context.Context, actor access.Actor, namespaceID string, in Input) (Report, error) {
	p, err := s.plan(ctx, actor, namespaceID, in)
	if err != nil {
		return Report{}, err
	}
	refusal := p.check(ctx)
	if fault.Is(refusal, fault.Internal) {
		return Report{}, refusal
	}
	report := p.report()
	if refusal != nil {
		report.Problems = fault.From(refusal).Problems()
	}
	return report, nil
}

// Import saves all of the chosen agents with their Secrets, or nothing. It deploys none.
func (s *Service) Import(ctx context.Context, actor access.Actor, namespaceID string, in Input) (Report, error) {
	p, err := s.plan(ctx, actor, namespaceID, in)
	if err != nil {
		return Report{}, err
	}
	if err := p.check(ctx); err != nil {
		return Report{}, err
	}
	if err := s.DB.Write(outbound.LookUp(ctx, p.addresses()...), p.write); err != nil {
		return Report{}, err
	}
	return p.report(), nil
}

// addresses lists where the Agents' Credential Sources will lead.
func (p *plan) addresses() (addresses []string) {
	for _, a := range p.agents {
		addresses = append(addresses, a.model.BaseURL)
	}
	return addresses
}

func (p *plan) write(ctx context.Context) error {
	// Again, since the same home may have been imported in the meantime.
	if err := p.matchSecrets(ctx); err != nil {
		return err
	}
	for _, k := range p.keys.all {
		if !k.Existing {
			created, err := p.Secrets.Create(ctx, p.actor, p.namespaceID, secret.Input{Name: k.Name, Value: k.value})
			if err != nil {
				return fault.Move(err, func(string) string { return "" })
			}
			k.ID = created.ID
		}
	}
	for _, a := range p.agents {
		if err := p.writeAgent(ctx, a); err != nil {
			return a.blame(err)
		}
	}
	return nil
}

func (p *plan) writeAgent(ctx context.Context, a *newAgent) error {
	config, err := p.Configurations.Create(ctx, p.actor, p.namespaceID, a.configuration())
	if err != nil {
		return err
	}
	in := agent.Input{Name: a.name, ConfigurationID: config.ID, Options: a.options()}
	if a.modelKey != nil {
		if in.HarnessAuth.SourceID, err = p.sourceFor(ctx, a); err != nil {
			return err
		}
	}
	created, err := p.Agents.CreateWithFiles(ctx, p.actor, p.namespaceID, in, a.Files)
	a.savedID = created.ID
	return err
}

// sourceFor puts an Agent's model key behind the Credential Gateway, unless it is there.
func (p *plan) sourceFor(ctx context.Context, a *newAgent) (id string, err error) {
	usable, err := p.Sources.Usable(ctx, p.actor, p.namespaceID, a.model)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(usable, func(source credential.Source) bool { return source.SecretID() == a.modelKey.ID }); i >= 0 {
		return usable[i].ID, nil
	}
	name, err := p.Sources.FreeName(ctx, p.namespaceID, a.name, "key")
	if err != nil {
		return "", err
	}
	created, err := p.Sources.Create(ctx, p.actor, p.namespaceID, credential.ForKey(name, a.model, secret.RefTo(p.namespaceID, a.modelKey.ID)))
	return created.ID, err
}

// matchSecrets gives each key the Secret that holds it already, or else a free name.
func (p *plan) matchSecrets(ctx context.Context) error {
	held, err := p.Secrets.Holding(ctx, p.actor, p.namespaceID, slices.Collect(maps.Keys(p.keys.byValue)))
	if err != nil {
		return err
	}
	for _, k := range p.keys.all {
		var found secret.Secret
		if found, k.Existing = held[k.value]; !k.Existing {
			if found.Name, err = p.Secrets.FreeName(ctx, p.namespaceID, k.stem, "(imported)"); err != nil {
				return err
			}
		}
		k.ID, k.Name = found.ID, found.Name
	}
	return nil
}
