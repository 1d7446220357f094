package remote

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"

	"berth/internal/client"
)

// collection is what the commands on one kind of thing have in common.
type collection[Item any] struct {
	client.Kind[Item]
	// path is beneath the Namespace, if the session has one.
	path    string
	columns []string
	row     func(Item) []string
}

// beneath is the collection as it is found under another thing.
func (c collection[Item]) beneath(path string) collection[Item] {
	c.path = path + c.path
	return c
}

func (c collection[Item]) at(s *Session) string {
	if s.Namespace.ID == "" {
		return c.path
	}
	return s.Path(c.path)
}

// find also returns the item's path.
func (c collection[Item]) find(ctx context.Context, s *Session, nameOrID string) (item Item, path string, err error) {
	item, err = c.Find(ctx, s.API, c.at(s), nameOrID)
	id, _ := c.Identify(item)
	return item, c.at(s) + "/" + id, err
}

func (c collection[Item]) list(ctx context.Context, s *Session, search string) error {
	items, err := client.List[Item](ctx, s.API, c.at(s), url.Values{"q": {search}})
	if err != nil {
		return err
	}
	return table(s, items, c.columns, c.row)
}

// create posts body, and says what came of it.
func (c collection[Item]) create(ctx context.Context, s *Session, body any) error {
	created, err := client.Post[Item](ctx, s.API, c.at(s), body)
	if err != nil {
		return err
	}
	id, name := c.Identify(created)
	return s.Done(created, "Created the %s “%s” (%s)", c.Label, name, id)
}

// update sends the patch that it makes of the item as it is now.
func (c collection[Item]) update(ctx context.Context, s *Session, nameOrID string, patch func(Item) (any, error)) error {
	item, path, err := c.find(ctx, s, nameOrID)
	if err != nil {
		return err
	}
	body, err := patch(item)
	if err != nil {
		return err
	}
	if item, err = client.Send[Item](ctx, s.API, http.MethodPatch, path, body); err != nil {
		return err
	}
	_, name := c.Identify(item)
	return s.Done(item, "Saved the %s “%s”", c.Label, name)
}

func (c collection[Item]) rename(ctx context.Context, s *Session, nameOrID, name string) error {
	return c.update(ctx, s, nameOrID, func(Item) (any, error) { return map[string]string{"name": name}, nil })
}

// remove is for things that are gone once the server has answered.
func (c collection[Item]) remove(ctx context.Context, s *Session, nameOrID string, consent ConsentFlag) error {
	item, path, err := c.find(ctx, s, nameOrID)
	if err != nil {
		return err
	}
	_, name := c.Identify(item)
	if err := consent.confirm(ctx, s, "Delete the "+c.Label+" “"+name+"”? This cannot be undone."); err != nil {
		return err
	}
	if err := s.API.Do(ctx, http.MethodDelete, path, nil); err != nil {
		return err
	}
	return s.Done(item, "Deleted the %s “%s”", c.Label, name)
}

// table prints nothing for an empty list, so that counting its lines gives zero.
func table[Item any](s *Session, items []Item, columns []string, row func(Item) []string) error {
	return s.Show(items, func() {
		if len(items) == 0 {
			s.Notef("None found")
			return
		}
		rows := [][]string{columns}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		s.Table(rows)
	})
}

// ConsentFlag belongs to each command that asks before it acts.
type ConsentFlag struct {
	Yes bool `short:"y" help:"Go ahead without asking. Needed where there is no terminal."`
}

func (f ConsentFlag) confirm(ctx context.Context, s *Session, question string) error {
	if f.Yes {
		return nil
	}
	return s.Confirm(ctx, question)
}

// SearchFlag narrows a list.
type SearchFlag struct {
	Search string `short:"q" placeholder:"TEXT" help:"List only those with this in their name."`
}

func ago(t time.Time) string { return humanize.Time(t) }

// when is for a cell or a field that applies only sometimes.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}
