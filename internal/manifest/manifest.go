// Package manifest keeps Agents as files: it exports one, and applies many.
//
// A file holds documents, each an Agent or something that Agents use. They
// refer to each other, and to Secrets, by name. Applying has no rules of its own:
// it makes the same calls that a person would, with that person's permissions, in
// one transaction. It learns what changed by exporting before and after, and a
// dry run is the same transaction rolled back.
package manifest

import (
	"context"
	"encoding/json"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/manifest/syntax"
	"berth/internal/naming"
	"berth/internal/secret"
	"berth/internal/usage"
	"berth/internal/workspace"
	"berth/internal/workspace/editor"
)

// Version is the apiVersion of today's documents.
const Version = "berth/v1"

// Service holds the operations on files.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Agents      *agent.Service
	Deployments *deployment.Service
	Files       *editor.Service
	Usage       *usage.Service
}

// Kind is what a document describes.
type Kind string

// The kinds of document.
const (
	KindSource     Kind = "CredentialSource"
	KindServer     Kind = "MCPServer"
	KindRepository Kind = "Repository"
	KindAgent      Kind = "Agent"
)

// kinds is in the order of applying: what is used, before its users.
var kinds = []Kind{KindSource, KindServer, KindRepository, KindAgent}

var resourceKinds = map[Kind]access.Kind{
	KindSource: access.KindSource, KindServer: access.KindServer, KindRepository: access.KindRepository, KindAgent: access.KindAgent,
}

// Label is the kind's name for people.
func (k Kind) Label() string { return resourceKinds[k].Label() }

// blank returns nil for a kind that is unknown.
func (k Kind) blank() document {
	return map[Kind]document{KindSource: new(Source), KindServer: new(Server), KindRepository: new(Repository), KindAgent: new(Agent)}[k]
}

// Header begins every document.
type Header struct {
	APIVersion string `json:"apiVersion"`
	Kind       Kind   `json:"kind"`
	Name       string `json:"name"`
}

func (h *Header) header() *Header { return h }

// document is one thing as a file has it. Its faults are at pointers into itself.
type document interface {
	header() *Header
	// read fills the document in from the thing with the given ID.
	read(ctx context.Context, in *scope, id string) error
	// write makes that thing as the document says, or creates it if id is empty.
	write(ctx context.Context, in *scope, id string) error
}

// scope is one person's view of a Namespace.
type scope struct {
	*Service
	actor       access.Actor
	namespaceID string
	// files holds, by Agent ID, the workspace files that are of interest. They are
	// read ahead, since a transaction must not wait for the driver.
	files map[string]workspace.Files
	// edits are the changes to files that are outside the database.
	edits []edit
}

func (s *scope) resource(kind access.Kind, id string) access.Resource {
	return access.Resource{Kind: kind, NamespaceID: s.namespaceID, ID: id}
}

func (s *scope) describe(ctx context.Context, kind Kind, id string) (document, error) {
	d := kind.blank()
	*d.header() = Header{APIVersion: Version, Kind: kind}
	return d, d.read(ctx, s, id)
}

var tables = map[access.Kind]string{
	access.KindSecret: "secrets", access.KindSource: "credential_sources", access.KindServer: "mcp_servers",
	access.KindRepository: "repositories", access.KindAgent: "agents",
}

// lookUp returns the ID of what has a name, or nothing if actor can see no such thing.
func (s *scope) lookUp(ctx context.Context, kind access.Kind, name string) (string, error) {
	id, err := db.Get(ctx, s.DB, nil, db.Column[string], `SELECT id FROM `+tables[kind]+` WHERE namespace_id = ? AND name_key = ?`, s.namespaceID, naming.Key(name))
	if err != nil || id == "" {
		return "", err
	}
	if visible, err := s.Access.Allows(ctx, s.actor, access.Read, s.resource(kind, id)); err != nil || !visible {
		return "", err
	}
	return id, nil
}

// idOf resolves the name at path. An empty name has an empty ID.
func (s *scope) idOf(ctx context.Context, kind access.Kind, path, name string) (string, error) {
	id, err := s.lookUp(ctx, kind, name)
	switch {
	case err != nil || id != "" || name == "":
		return id, err
	case kind == access.KindSecret && looksLikeKey(name):
		return "", fault.Invalid(path, "No Secret that you can see has this name. A file holds the name of a Secret, never its value")
	case kind == access.KindSecret:
		return "", fault.Invalid(path, "No Secret that you can see is named “%s”. Create it first, such as with “berth secret create”", name)
	}
	return "", fault.Invalid(path, "No %s that you can see is named “%s”. Create it first, or add a document for it", kind.Label(), naming.Shorten(name, naming.MaxLength))
}

// looksLikeKey keeps a key that was put in a name's place out of messages, and so out of the logs of CI.
func looksLikeKey(name string) bool {
	const shortestKey = 16
	return len(name) > naming.MaxLength || len(name) >= shortestKey && !strings.Contains(name, " ") && strings.ContainsAny(name, "0123456789")
}

// secretNamed returns nil for an empty name.
func (s *scope) secretNamed(ctx context.Context, path, name string) (ref *secret.Ref, err error) {
	id, err := s.idOf(ctx, access.KindSecret, path, name)
	if id != "" {
		ref = new(secret.RefTo(s.namespaceID, id))
	}
	return ref, err
}

// nameOf reverses [scope.idOf].
func (s *scope) nameOf(ctx context.Context, kind access.Kind, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	if err := s.Access.Require(ctx, s.actor, access.Read, s.resource(kind, id)); err != nil {
		return "", err
	}
	return s.Access.NameOf(ctx, s.resource(kind, id))
}

// Format is how a file is written.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

func (f Format) render(documents ...any) (string, error) {
	encoded := make([]json.RawMessage, len(documents))
	for i, d := range documents {
		text, err := jsonv2.Marshal(d, jsonv2.Deterministic(true))
		if err != nil {
			return "", err
		}
		encoded[i] = text
	}
	if f == JSON {
		return syntax.JSON(encoded)
	}
	return syntax.YAML(encoded)
}

// moved renames the fields that an operation's problems are at, given pairs of its pointer and the document's.
func moved(err error, pairs ...string) error {
	return fault.Move(err, func(path string) string {
		for i := 0; i < len(pairs); i += 2 {
			if rest, ok := strings.CutPrefix(path+"/", pairs[i]+"/"); ok {
				return strings.TrimSuffix(pairs[i+1]+"/"+rest, "/")
			}
		}
		return path
	})
}
