package creation

import (
	"context"
	"maps"
	"strings"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/draft"
	"berth/internal/slack"
)

// SlackList is the people or the channels in the drawer, and a search for more.
type SlackList struct {
	// Chosen has a name where the directory is loaded and knows the ID.
	Chosen []slack.Candidate
	Search string
	Found  slack.Result
	// Failure is why the search has no answer.
	Failure error
}

// openDrawer writes nothing if the drawer is open already, as it is for each keystroke of a search.
func (w *work) openDrawer(ctx context.Context) error {
	opened, err := draft.Apply(w.form.Draft, draft.OpenSlack{})
	if err == nil && maps.Equal(opened.Drawer.Opened, w.form.Draft.Drawer.Opened) {
		return nil
	}
	return w.apply(ctx, draft.OpenSlack{})
}

// SearchSlack fills one of the drawer's lists. It calls Slack only for a search,
// with the bot token that is chosen in the drawer.
func (s *Service) SearchSlack(ctx context.Context, actor access.Actor, form Form, kind configuration.SlackKind, search string) SlackList {
	list, secretID := SlackList{Search: search}, form.Draft.Value(draft.FieldSlackBotToken)
	var names map[string]string
	ids, _ := form.Draft.SlackIDs(kind) // Applying says what is wrong with them.
	if secretID != "" {
		if strings.TrimSpace(search) != "" {
			list.Found, list.Failure = s.Slack.Lookup(ctx, actor, form.NamespaceID, slack.Query{SecretID: secretID, Kind: kind, Search: search})
		}
		names = s.Slack.Names(ctx, actor, form.NamespaceID, secretID, kind, ids)
	}
	for _, id := range ids {
		list.Chosen = append(list.Chosen, slack.Candidate{ID: id, Name: names[id]})
	}
	return list
}
