package manifest

import (
	"context"
	"maps"
	"slices"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/workspace"
)

// Export is an Agent as a file.
type Export struct {
	Format  Format `json:"format" enum:"yaml,json"`
	Content string `json:"content"`
}

// Export writes an Agent as it is saved, after what it uses. It takes the right to
// operate the Agent, for its workspace files, and to read whatever it names.
func (s *Service) Export(ctx context.Context, actor access.Actor, namespaceID, agentID string, format Format) (Export, error) {
	in := &scope{Service: s, actor: actor, namespaceID: namespaceID, files: map[string]workspace.Files{}}
	if err := in.readFiles(ctx, agentID, workspace.Names()); err != nil {
		return Export{}, err
	}
	if format != YAML && format != JSON {
		return Export{}, fault.Invalid("/format", "Format must be “%s” or “%s”", YAML, JSON)
	}
	d := &Agent{Header: Header{APIVersion: Version, Kind: KindAgent}}
	if err := d.read(ctx, in, agentID); err != nil {
		return Export{}, err
	}
	var documents []any
	for _, used := range d.uses() {
		id, err := in.lookUp(ctx, resourceKinds[used.Kind], used.Name)
		if err != nil {
			return Export{}, err
		}
		if id == "" {
			continue
		}
		// Someone may use a thing without seeing its Secret. The Agent then only names it.
		if described, err := in.describe(ctx, used.Kind, id); err == nil {
			documents = append(documents, described)
		} else if !fault.Is(err, fault.Forbidden) {
			return Export{}, err
		}
	}
	content, err := format.render(append(documents, d)...)
	return Export{format, content}, err
}

// uses lists what the Agent names that can have a document.
func (d *Agent) uses() (used []Header) {
	if d.HarnessAuth != nil && d.HarnessAuth.Source != "" {
		used = append(used, Header{Kind: KindSource, Name: d.HarnessAuth.Source})
	}
	for _, name := range slices.Sorted(maps.Keys(d.Servers)) {
		used = append(used, Header{Kind: KindServer, Name: name})
	}
	for _, choice := range d.RepositoryAccess.Complete().Repositories {
		used = append(used, Header{Kind: KindRepository, Name: choice.Ref})
	}
	return used
}
