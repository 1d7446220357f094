// Package ui holds the components that every screen is built from.
package ui

import (
	"context"
	"net/url"

	"berth/internal/access"
	"berth/static"
)

// Links makes the console's URLs. Each keeps the public URL's path prefix and
// names the Namespace, so that two tabs can work in two Namespaces.
type Links struct {
	// Root is the console's path, such as "/console".
	Root        string
	NamespaceID string
	// OfInstallation means that the page concerns the Installation, not the Namespace.
	OfInstallation bool
}

type linksKey struct{}

// WithLinks sets what [To] returns.
func WithLinks(ctx context.Context, links Links) context.Context {
	return context.WithValue(ctx, linksKey{}, links)
}

// To returns the links of the request being rendered.
func To(ctx context.Context) Links {
	links, _ := ctx.Value(linksKey{}).(Links)
	return links
}

// In returns the links of another Namespace.
func (l Links) In(namespaceID string) Links { return Links{Root: l.Root, NamespaceID: namespaceID} }

// Page is the URL of a path in the console. query alternates names and values;
// an empty value is left out.
func (l Links) Page(path string, query ...string) string {
	link, separator := l.Root+path, "?"
	add := func(name, value string) {
		if value != "" {
			link, separator = link+separator+name+"="+url.QueryEscape(value), "&"
		}
	}
	for i := 0; i < len(query); i += 2 {
		add(query[i], query[i+1])
	}
	add("namespace", l.NamespaceID)
	return link
}

// InHome is [Links.Page] for a path that exists both for the Installation and for
// each Namespace. It stays with whichever the current page concerns.
func (l Links) InHome(path string, query ...string) string { return l.Page(l.HomePath(path), query...) }

// HomePath is the path that [Links.InHome] links to.
func (l Links) HomePath(path string) string {
	if l.OfInstallation {
		return string(Installation) + path
	}
	return path
}

// Agents is the Agent list.
func (l Links) Agents() string { return l.Page("/agents") }

// Agent is an Agent's page, or something beneath it such as "/chat".
func (l Links) Agent(id, beneath string, query ...string) string {
	return l.Page("/agents/"+url.PathEscape(id)+beneath, query...)
}

// Draft is the Create Agent form for a draft, or for a new one if id is empty.
func (l Links) Draft(id string) string { return l.Page("/agents/new", "draft", id) }

// Secrets is the Secret list.
func (l Links) Secrets() string { return l.Page("/secrets") }

// Secret is a Secret's page, or something beneath it.
func (l Links) Secret(id, beneath string) string {
	return l.Page("/secrets/" + url.PathEscape(id) + beneath)
}

// Sources is the list of Credential Sources.
func (l Links) Sources() string { return l.Page(string(Sources)) }

// Source is a Credential Source's page, or something beneath it.
func (l Links) Source(id, beneath string) string {
	return l.Page(string(Sources) + "/" + url.PathEscape(id) + beneath)
}

// Repository is a repository's page, or something beneath it.
func (l Links) Repository(id, beneath string) string {
	return l.Page(string(Repositories) + "/" + url.PathEscape(id) + beneath)
}

// Namespaces is the Namespace list.
func (l Links) Namespaces() string { return l.Page("/namespaces") }

// Namespace is a Namespace's settings, or something beneath them.
func (l Links) Namespace(id, beneath string) string {
	return l.Page("/namespaces/" + url.PathEscape(id) + beneath)
}

// Resource is the page of a resource, or nothing if its kind has none.
func (l Links) Resource(r access.Resource) string {
	switch r.Kind {
	case access.KindAgent:
		return l.Agent(r.ID, "")
	case access.KindSecret:
		return l.Secret(r.ID, "")
	case access.KindSource:
		return l.Source(r.ID, "")
	case access.KindServer:
		return l.Page(string(Servers) + "/" + url.PathEscape(r.ID))
	case access.KindRepository:
		return l.Repository(r.ID, "")
	case access.KindPreset:
		return l.Page(string(Presets) + "/" + url.PathEscape(r.ID))
	default:
		return ""
	}
}

// Revoke removes a binding, made in a Namespace or else on the Installation, and then goes back.
func (l Links) Revoke(namespaceID, bindingID, back string) string {
	l.NamespaceID, l.OfInstallation = namespaceID, namespaceID == ""
	return l.InHome("/access/bindings/"+bindingID+"/delete", "back", back)
}

// Asset is an embedded file.
func (l Links) Asset(path string) string { return l.Root + "/static/" + static.Version() + "/" + path }
