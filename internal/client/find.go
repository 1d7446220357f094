package client

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/namespace"
	"berth/internal/naming"
)

// Kind is a sort of thing that is listed by name.
type Kind[Item any] struct {
	// Label is what people call it, and Prefix what its IDs start with.
	Label, Prefix string
	Identify      func(Item) (id, name string)
}

// Namespaces are listed at /namespaces.
var Namespaces = Kind[namespace.Namespace]{"Namespace", "ns", func(n namespace.Namespace) (string, string) { return n.ID, n.Name }}

// Find returns the item of the list at path that has the given ID or name.
// Names match as they do in the server: whatever their case or normal form.
func (k Kind[Item]) Find(ctx context.Context, c *Client, path, nameOrID string) (found Item, err error) {
	items, err := List[Item](ctx, c, path, url.Values{"q": {nameOrID}})
	if err != nil {
		return found, err
	}
	return k.Among(items, nameOrID)
}

// Among is [Kind.Find] in a list that is at hand. An ID wins over a name that looks like it.
func (k Kind[Item]) Among(items []Item, nameOrID string) (found Item, err error) {
	var named []string
	for _, item := range items {
		switch id, name := k.Identify(item); {
		case id == nameOrID:
			return item, nil
		case naming.Key(name) == naming.Key(nameOrID):
			found, named = item, append(named, id)
		}
	}
	switch {
	case len(named) > 1:
		return found, fault.New(fault.ResourceConflict, "More than one %s is named “%s”. Give one of their IDs: %s", k.Label, nameOrID, strings.Join(named, ", "))
	case len(named) == 1:
		return found, nil
	case naming.IsID(k.Prefix, nameOrID):
		return found, fault.New(fault.NotFound, "No %s that you can see has the ID %s", k.Label, nameOrID)
	}
	return found, fault.New(fault.NotFound, "No %s that you can see is named “%s”", k.Label, nameOrID)
}

// Namespace returns the Namespace with the given ID or name. Given none, it returns
// the only one that the caller is in, or else the one that an Installation starts with.
func (c *Client) Namespace(ctx context.Context, nameOrID string) (namespace.Namespace, error) {
	all, err := List[namespace.Namespace](ctx, c, "/namespaces", nil)
	switch {
	case err != nil:
		return namespace.Namespace{}, err
	case nameOrID != "":
		return Namespaces.Among(all, nameOrID)
	case len(all) == 0:
		return namespace.Namespace{}, fault.New(fault.Forbidden, "This key has no Role in any Namespace. Ask an administrator for one")
	case len(all) == 1:
		return all[0], nil
	}
	if i := slices.IndexFunc(all, func(n namespace.Namespace) bool { return naming.Key(n.Name) == namespace.DefaultName }); i >= 0 {
		return all[i], nil
	}
	return namespace.Namespace{}, fault.New(fault.InvalidRequest, "Choose a Namespace with --namespace or BERTH_NAMESPACE. “berth namespace list” shows them")
}
