package remote

import (
	"context"

	"berth/internal/client"
	"berth/internal/namespace"
)

type namespaceCommands struct {
	ServerFlags
	List   namespaceList   `cmd:"" aliases:"ls" help:"List your Namespaces."`
	Create namespaceCreate `cmd:"" help:"Create a Namespace."`
	Rename namespaceRename `cmd:"" help:"Rename a Namespace."`
	Delete namespaceDelete `cmd:"" help:"Delete an empty Namespace, with its trash."`
}

var namespaces = collection[namespace.Namespace]{
	Kind:    client.Namespaces,
	path:    "/namespaces",
	columns: []string{"NAME", "GATEWAY", "CREATED", "ID"},
	row: func(n namespace.Namespace) []string {
		return []string{n.Name, when(n.RequiresGateway, "required"), ago(n.CreatedAt), n.ID}
	},
}

// NamespaceArg is the first argument of a command on one Namespace.
type NamespaceArg struct {
	Namespace string `arg:"" predictor:"namespace" help:"Name or ID of the Namespace."`
}

type namespaceList struct{}

func (namespaceList) Run(ctx context.Context, s *Session) error { return namespaces.list(ctx, s, "") }

type namespaceCreate struct {
	Name string `arg:"" help:"Name of the Namespace."`
}

func (c namespaceCreate) Run(ctx context.Context, s *Session) error {
	return namespaces.create(ctx, s, map[string]string{"name": c.Name})
}

type namespaceRename struct {
	NamespaceArg
	Name string `arg:"" help:"Its new name."`
}

func (c namespaceRename) Run(ctx context.Context, s *Session) error {
	return namespaces.rename(ctx, s, c.Namespace, c.Name)
}

type namespaceDelete struct {
	NamespaceArg
	ConsentFlag
}

func (c namespaceDelete) Run(ctx context.Context, s *Session) error {
	return namespaces.remove(ctx, s, c.Namespace, c.ConsentFlag)
}
