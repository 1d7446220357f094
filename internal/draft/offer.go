package draft

import (
	"slices"
	"strings"

	"berth/internal/naming"
	"berth/internal/repository"
)

// Load is what came of asking which repositories the author can choose from.
type Load int

// The results of a load.
const (
	// Waiting means that nothing is asked until the author's permissions are known.
	Waiting Load = iota
	// Refused means that the author may not create Agents, and so is offered none.
	Refused
	// Loaded with no options means that none is registered.
	Loaded
	// Unavailable means that the list alone could not be read.
	Unavailable
	// Failed is any other failure.
	Failed
)

// Offer is the repositories that the author can choose from.
type Offer struct {
	Load    Load
	Options []repository.Option
}

// HasFailed reports whether the options were asked for in vain.
func (o Offer) HasFailed() bool { return o.Load == Unavailable || o.Load == Failed }

// Option returns the zero Option for a ref that is not on offer.
func (o Offer) Option(ref string) repository.Option {
	key := naming.Key(ref)
	if at := slices.IndexFunc(o.Options, func(option repository.Option) bool { return naming.Key(option.Ref) == key }); at >= 0 {
		return o.Options[at]
	}
	return repository.Option{}
}

// Search returns the first limit options that have text in their name or address.
func (o Offer) Search(text string, limit int) (found []repository.Option, hasMore bool) {
	text = naming.Key(strings.TrimSpace(text))
	for _, option := range o.Options {
		if !strings.Contains(naming.Key(option.Ref), text) && !strings.Contains(naming.Key(option.DisplayName), text) {
			continue
		}
		if len(found) == limit {
			return found, true
		}
		found = append(found, option)
	}
	return found, false
}

// CheckRepositories returns what in Repository access blocks saving. Where
// nothing was asked, that is left to preflight.
func (d Draft) CheckRepositories(offer Offer) error {
	switch hasChoices := len(d.RepositoryAccess.Repositories) > 0; {
	case offer.Load == Loaded:
		return d.Place(d.RepositoryAccess.Check(offer.Options))
	case offer.Load == Failed:
		return refuse(FieldRepositories, "The repository choices could not be loaded. Reload them before you save")
	case offer.Load == Unavailable && hasChoices:
		return refuse(FieldRepositories, "The chosen repositories cannot be checked while the list is unavailable. Reload the choices, or remove them")
	}
	return nil
}
