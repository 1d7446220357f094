package chatgpt

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"berth/internal/fault"
	"berth/internal/plugin"
)

// maxPages ends a search through a catalogue that never does.
const maxPages = 100

// Hosted is a plugin with the apps that serve its tools. Codex's settings know
// only apps.
type Hosted struct {
	plugin.Entry
	AppIDs []string
}

// Plugins returns a page of the public catalogue for a personal access token,
// without tools. The first page's cursor is empty, and so is the last one's next.
// A page may be empty though more follow.
func (c Client) Plugins(ctx context.Context, token, cursor string) (entries []plugin.Entry, next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	account, err := c.whoami(ctx, token)
	if err != nil {
		return nil, "", explainCatalogue(err)
	}
	page, next, err := catalogue{c, account}.page(ctx, cursor)
	if err != nil {
		return nil, "", explainCatalogue(err)
	}
	for _, listed := range page {
		entries = append(entries, listed.Entry)
	}
	return entries, next, nil
}

// Plugin returns one plugin with its tools, or a NotFound fault.
func (c Client) Plugin(ctx context.Context, token, id string) (plugin.Entry, error) {
	found, err := c.Resolve(ctx, token, []string{id})
	if err != nil {
		return plugin.Entry{}, err
	}
	return found[0].Entry, nil
}

// Resolve is [Client.Plugin] for several at once, in the catalogue's order.
func (c Client) Resolve(ctx context.Context, token string, ids []string) ([]Hosted, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	account, err := c.whoami(ctx, token)
	if err != nil {
		return nil, explainCatalogue(err)
	}
	found, err := catalogue{c, account}.find(ctx, ids)
	if err != nil {
		return nil, explainCatalogue(err)
	}
	return found, nil
}

// find reads page after page, since the service looks a plugin up only by an
// ID of its own.
func (c catalogue) find(ctx context.Context, ids []string) (found []Hosted, err error) {
	missing, cursor := slices.Clone(ids), ""
	for range maxPages {
		var page []Hosted
		if page, cursor, err = c.page(ctx, cursor); err != nil {
			return nil, err
		}
		for _, listed := range page {
			if i := slices.Index(missing, listed.ID); i >= 0 {
				if listed.Tools, err = c.tools(ctx, listed.AppIDs); err != nil {
					return nil, err
				}
				found, missing = append(found, listed), slices.Delete(missing, i, i+1)
			}
		}
		switch {
		case len(missing) == 0:
			return found, nil
		case cursor == "":
			return nil, fault.New(fault.NotFound, "Codex's catalogue has no plugin %q for this token. Remove it, or choose another", missing[0])
		}
	}
	return nil, fmt.Errorf("the catalogue goes on after %d pages", maxPages)
}

func explainCatalogue(err error) error {
	switch {
	case fault.Is(err, fault.NotFound):
		return err
	case isRejection(err):
		return rejected()
	case hasStatus(err, http.StatusTooManyRequests):
		return fault.New(fault.RateLimited, "ChatGPT has had too many requests for Codex's plugins. Wait a minute, then try again")
	case errors.Is(err, context.DeadlineExceeded):
		return fault.New(fault.DependencyUnavailable, "Codex's plugin catalogue took too long to answer. Try again in a moment").Because(err)
	default:
		return fault.New(fault.DependencyUnavailable, "Codex's plugin catalogue is not available. Try again in a moment").Because(err)
	}
}
