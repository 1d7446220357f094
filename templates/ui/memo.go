package ui

import (
	"context"
	"io"
	"strings"

	"github.com/a-h/templ"
	lru "github.com/hashicorp/golang-lru/v2"
)

// What one [Memo] keeps at most.
const (
	memoEntries   = 256
	memoEntrySize = 8 << 10
)

// Memo returns component with its latest results kept, for a part that most pages
// or replies repeat. The component sees its argument and the links, and nothing else
// of the request, so a kept result cannot be stale or be someone else's. It gets no
// children, and its argument should hold no pointer and no text that may be a key.
func Memo[Arg comparable](component func(Arg) templ.Component) func(Arg) templ.Component {
	type call struct {
		arg   Arg
		links Links
	}
	kept, _ := lru.New[call, string](memoEntries) // Only a size below 1 fails.
	return func(arg Arg) templ.Component {
		return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
			key := call{arg, To(ctx)}
			html, found := kept.Get(key)
			if !found {
				var rendered strings.Builder
				if err := component(arg).Render(WithLinks(context.Background(), key.links), &rendered); err != nil {
					return err
				}
				if html = rendered.String(); len(html)+len(key.links.NamespaceID) <= memoEntrySize {
					// The ID is part of a URL, all of which would be kept with it.
					key.links.NamespaceID = strings.Clone(key.links.NamespaceID)
					kept.Add(key, html)
				}
			}
			_, err := io.WriteString(w, html)
			return err
		})
	}
}

// Fixed is [Memo] for a component that takes no argument.
func Fixed(component templ.Component) templ.Component {
	return Memo(func(struct{}) templ.Component { return component })(struct{}{})
}
