package creation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/catalog"
	"berth/internal/draft"
	"berth/internal/harness"
	"berth/internal/plugin"
)

// PluginsPerPage is how many plugins the dialog lists at once.
const PluginsPerPage = 25

// Load is how a call to an upstream stands.
type Load struct {
	Pending bool
	Failure error
}

// Catalogue is what the plugins dialog shows.
type Catalogue struct {
	// Entries is one page of the current tab's plugins that match its query.
	Entries       []plugin.Entry
	Page, Matches int
	// Discovers means that there is a token for Codex's catalogue, and HasMore that
	// the catalogue goes on past what is loaded.
	Discovers, HasMore bool
	Hosted             Load
	// Selected is the current tab's plugin, with its tools once Details has loaded.
	Selected plugin.Entry
	Details  Load
}

// Want asks [Service.Catalogue] for another upstream call than it would make by itself.
type Want int

// What a button of the dialog can ask for.
const (
	WantMore Want = iota + 1
	WantDetailsAgain
)

// Catalogue fills the plugins dialog. It calls an upstream only for the first page,
// for a newly selected plugin's tools, and when asked to.
func (s *Service) Catalogue(ctx context.Context, actor access.Actor, o Outcome, want Want) (c Catalogue, err error) {
	query := o.query(o.key)
	local, err := s.Catalog.Local(ctx, actor, o.NamespaceID, query)
	if err != nil {
		return c, err
	}
	loaded := s.shelves.of(o.ID, s.scopeOf(o.Form, o.key))
	loaded.Lock()
	defer loaded.Unlock()

	if c.Discovers = query.SecretID+query.Token != ""; c.Discovers {
		if loaded.page == nil || want == WantMore && !loaded.collect().Pending && (!loaded.shelved || loaded.cursor != "") {
			more := query
			more.Cursor, loaded.shelved = loaded.cursor, false
			loaded.page = begin(ctx, func(ctx context.Context) (catalog.Page, error) {
				return s.Catalog.Discover(ctx, actor, o.NamespaceID, more)
			})
		}
		c.Hosted = loaded.collect()
		c.HasMore = loaded.cursor != ""
	}
	known := [][]listed{searchable(local), loaded.hosted}
	c.list(o.Draft, known)

	id := o.Draft.Dialog.Current().Selected
	if id == "" {
		return c, nil
	}
	if loaded.details[id] == nil || want == WantDetailsAgain {
		if len(loaded.details) >= maxDetails {
			clear(loaded.details)
		}
		loaded.details[id] = begin(ctx, func(ctx context.Context) (plugin.Entry, error) {
			return s.Catalog.Details(ctx, actor, o.NamespaceID, query, id)
		})
	}
	c.Selected = entryOf(id, known)
	if details := loaded.details[id]; !details.isDone() {
		c.Details.Pending = true
	} else if c.Details.Failure = details.err; details.err == nil {
		c.Selected = details.value
	}
	return c, nil
}

// list filters what is loaded, and keeps the page that the current tab is on.
func (c *Catalogue) list(d draft.Draft, known [][]listed) {
	if d.Dialog.Tab == draft.Configured {
		selections, _ := d.Selections() // The dialog is locked while they cannot be read.
		var configured []plugin.Entry
		for _, id := range slices.Sorted(maps.Keys(selections)) {
			configured = append(configured, entryOf(id, known))
		}
		known = [][]listed{searchable(configured)}
	}
	state := d.Dialog.Current()
	query := newSearchText(strings.TrimSpace(state.Query))
	var matches []*plugin.Entry
	for _, entries := range known {
		for i := range entries {
			if e := &entries[i]; e.text.contains(&query) {
				matches = append(matches, &e.Entry)
			}
		}
	}
	c.Matches, c.Page = len(matches), min(state.Page, max(len(matches)-1, 0)/PluginsPerPage)
	for _, e := range matches[c.Page*PluginsPerPage : min((c.Page+1)*PluginsPerPage, len(matches))] {
		c.Entries = append(c.Entries, *e)
	}
}

// entryOf makes do with the ID for a plugin that no loaded catalogue has.
func entryOf(id string, known [][]listed) plugin.Entry {
	for _, entries := range known {
		if i := slices.IndexFunc(entries, func(e listed) bool { return e.ID == id }); i >= 0 {
			return entries[i].Entry
		}
	}
	return plugin.Entry{ID: id, Name: id, Origin: plugin.OriginOf(id)}
}

// query has a token only where the Agent's own would open Codex's catalogue. A
// Secret that is chosen or saved is preferred to one that is typed.
func (f Form) query(typed string) catalog.Query {
	q := catalog.Query{Harness: f.Draft.Harness, AgentID: f.editedID}
	if f.Draft.Harness != harness.Codex || f.Draft.Method != draft.AccessToken && f.Draft.Method != draft.IssuedAccount {
		return q
	}
	chosen, _ := f.Draft.Credential(true)
	switch {
	case !chosen.Typed:
		q.SecretID = chosen.SecretID
	case typed == "" && f.HasSavedKey():
		q.SecretID = f.Journal[StageSecret].ResourceID
	default:
		q.Token = typed
	}
	return q
}

// scopeOf changes with the provider, the Harness and the credential.
func (s *Service) scopeOf(f Form, typed string) string {
	q := f.query(typed)
	return s.Sealer.Digest(f.ID, f.Draft.KeyScope(), string(q.Harness), cmp.Or(q.SecretID, q.Token), f.Draft.SecretID, f.Draft.SourceID)
}

// InDialog is a post from the plugins dialog, with the action of its button, if any.
type InDialog struct{ Action draft.Action }

func (c InDialog) run(ctx context.Context, w *work) error {
	var actions []draft.Action
	if scope := w.scopeOf(w.form, w.key); scope != w.form.Draft.Dialog.Scope {
		actions = append(actions, draft.Rescope(scope))
	}
	if c.Action != nil {
		actions = append(actions, c.Action)
	}
	return w.apply(ctx, actions...)
}
