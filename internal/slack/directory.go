// Package slack finds the people and channels of a Slack workspace by name.
//
// Slack offers a bot no search, only lists that it hands out slowly. So each
// list is loaded once in the background, and searched in memory.
package slack

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"unicode/utf8"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/secret"
)

// DefaultURL is Slack's Web API, unless the Installation has another address.
const DefaultURL = "https://slack.com/api/"

const (
	secretPath = "/secretId"
	maxSearch  = 200
)

// Directory finds a workspace's people and channels.
type Directory struct {
	Access  *access.Control
	Secrets *secret.Service
	// URL is that of the Web API. Empty means [DefaultURL].
	URL string

	cache cache
}

// Query is one search.
type Query struct {
	SecretID string                  `json:"secretId" doc:"The Secret that holds the bot token."`
	Kind     configuration.SlackKind `json:"kind" enum:"users,channels"`
	Search   string                  `json:"query,omitempty" doc:"Parts of a name, or an ID."`
	Cursor   string                  `json:"cursor,omitempty"`
}

// Result is one page of matches, the best first.
type Result struct {
	Candidates []Candidate `json:"candidates"`
	// NextCursor is empty on the last page, and while the order can still change.
	NextCursor string `json:"nextCursor,omitempty"`
	Loading    bool   `json:"loading,omitempty" doc:"Slack's list is still arriving, so asking again may find more."`
}

// Candidate is a person or a channel. A channel's name has no #.
type Candidate struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Lookup searches the workspace of a bot token that actor may operate. It waits
// only during the first seconds of a load. Faults in the token lie at /secretId.
func (d *Directory) Lookup(ctx context.Context, actor access.Actor, namespaceID string, q Query) (Result, error) {
	if q.SecretID == "" {
		return Result{}, fault.Invalid(secretPath, "Choose the bot token's Secret to search Slack")
	}
	token, _, err := d.Secrets.Open(ctx, actor, namespaceID, q.SecretID)
	if err != nil {
		return Result{}, fault.Under(secretPath, err)
	}
	offset, err := q.check()
	if err != nil {
		return Result{}, err
	}
	// A Secret picked by mistake, such as a model's key, is not for Slack to see.
	if !strings.HasPrefix(token, "xoxb-") {
		return Result{}, fault.Invalid(secretPath, "This Secret is not a Slack bot token. Choose one whose value starts with xoxb-")
	}

	list := d.cache.open(keyOf(token, q.Kind), newPager(cmp.Or(d.URL, DefaultURL), token, q.Kind))
	loaded, err := list.await(ctx)
	if err != nil {
		return Result{}, err
	}
	if loaded.err != nil {
		d.cache.reported(list)
		return Result{}, loaded.err
	}
	candidates, more := search(loaded.entries, q, offset)
	result := Result{Candidates: candidates, Loading: !loaded.complete}
	if more && loaded.complete {
		result.NextCursor = strconv.Itoa(offset + len(candidates))
	}
	return result, nil
}

func (q Query) check() (offset int, err error) {
	var problems []error
	if q.Kind != configuration.SlackPeople && q.Kind != configuration.SlackChannels {
		problems = append(problems, fault.Invalid("/kind", "Kind must be %q or %q", configuration.SlackPeople, configuration.SlackChannels))
	}
	if utf8.RuneCountInString(q.Search) > maxSearch {
		problems = append(problems, fault.Invalid("/query", "The search must be %d characters or fewer", maxSearch))
	}
	if offset, err = strconv.Atoi(cmp.Or(q.Cursor, "0")); err != nil || offset < 0 || offset > maxEntries {
		problems = append(problems, fault.Invalid("/cursor", "This cursor did not come from a search. Search again without it"))
	}
	return offset, fault.Join(problems...)
}

// Names returns the names of those ids that are already loaded, and none to an
// actor who may not operate the Secret. It never calls Slack.
func (d *Directory) Names(ctx context.Context, actor access.Actor, namespaceID, secretID string, kind configuration.SlackKind, ids []string) map[string]string {
	names := map[string]string{}
	if secretID == "" || len(ids) == 0 {
		return names
	}
	token, _, err := d.Secrets.Open(ctx, actor, namespaceID, secretID)
	if err != nil {
		return names
	}
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	for _, e := range d.cache.peek(keyOf(token, kind)) {
		if wanted[e.ID] {
			names[e.ID] = e.Name
		}
	}
	return names
}

// Close ends the loads that are under way, and waits for them.
func (d *Directory) Close() { d.cache.close() }
