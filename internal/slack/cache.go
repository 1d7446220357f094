package slack

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	"berth/internal/configuration"
)

const (
	maxListings = 16
	// keepFor counts from the end of a load.
	keepFor = 5 * time.Minute
)

// key follows a Secret's value, so that a replaced token starts afresh.
type key struct {
	token [sha256.Size]byte
	kind  configuration.SlackKind
}

func keyOf(token string, kind configuration.SlackKind) key {
	return key{sha256.Sum256([]byte(token)), kind}
}

// cache holds the listings, each with a goroutine that loads it and later drops it.
type cache struct {
	mu       sync.Mutex
	listings []*listing // the least recently used first
	closed   bool
	running  sync.WaitGroup
}

// open returns the listing for k, and starts to load it from pages if it is new.
func (c *cache) open(k key, pages pager) *listing {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.index(k); i >= 0 {
		list := c.listings[i]
		c.listings = append(slices.Delete(c.listings, i, i+1), list)
		return list
	}

	ctx, cancel := context.WithCancel(context.Background())
	list := newListing(k, cancel)
	if c.closed {
		cancel()
		list.finish(progress{err: errInterrupted})
		return list
	}
	if len(c.listings) == maxListings {
		c.listings[0].cancel()
		c.listings = slices.Delete(c.listings, 0, 1)
	}
	c.listings = append(c.listings, list)
	c.running.Go(func() {
		list.load(ctx, pages)
		_ = sleep(ctx, keepFor) // Being cancelled only drops it sooner.
		c.drop(list)
	})
	return list
}

func (c *cache) index(k key) int {
	return slices.IndexFunc(c.listings, func(list *listing) bool { return list.key == k })
}

func (c *cache) peek(k key) []entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.index(k); i >= 0 {
		return c.listings[i].progress.Load().entries
	}
	return nil
}

// reported lets the next search try again, now that someone has seen list's
// failure. A workspace that is too large would only be loaded in vain.
func (c *cache) reported(list *listing) {
	if !errors.Is(list.progress.Load().err, errTooLarge) {
		c.drop(list)
	}
}

func (c *cache) drop(list *listing) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list.cancel()
	c.listings = slices.DeleteFunc(c.listings, func(other *listing) bool { return other == list })
}

func (c *cache) close() {
	c.mu.Lock()
	c.closed = true
	for _, list := range c.listings {
		list.cancel()
	}
	c.mu.Unlock()
	c.running.Wait()
}
