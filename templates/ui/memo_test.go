package ui_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/a-h/templ"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/audit"
	"berth/templates/ui"
)

// counted is a memo of a component that shows what it was given, and counts its renderings.
type counted struct {
	memo       func(string) templ.Component
	renderings int
	failure    error
}

func newCounted() *counted {
	c := &counted{}
	c.memo = ui.Memo(func(text string) templ.Component {
		return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
			c.renderings++
			_, err := fmt.Fprintf(w, "%s in %s%s", text, ui.To(ctx).NamespaceID, audit.RequestID(ctx))
			return errors.Join(err, c.failure)
		})
	})
	return c
}

func (c *counted) render(t *testing.T, text, namespaceID string) (string, error) {
	ctx := ui.WithLinks(audit.WithRequestID(t.Context(), "req_1"), ui.Links{NamespaceID: namespaceID})
	html, err := templ.ToGoHTML(ctx, c.memo(text))
	return string(html), err
}

func TestAMemoRendersOnceForEachArgumentAndNamespace(t *testing.T) {
	c := newCounted()
	for range 2 {
		for _, call := range [][2]string{{"menu", "ns_a"}, {"menu", "ns_b"}, {"field", "ns_a"}} {
			html, err := c.render(t, call[0], call[1])
			require.NoError(t, err)
			assert.Equal(t, call[0]+" in "+call[1], html, "nothing else of the request may show")
		}
	}
	assert.Equal(t, 3, c.renderings)
}

func TestAMemoDoesNotKeepALargeResult(t *testing.T) {
	c, text := newCounted(), strings.Repeat("x", 100_000)
	for range 2 {
		html, err := c.render(t, text, "ns_a")
		require.NoError(t, err)
		assert.Equal(t, text+" in ns_a", html)
	}
	assert.Equal(t, 2, c.renderings)
}

func TestAMemoDoesNotKeepAFailure(t *testing.T) {
	c := newCounted()
	c.failure = io.ErrUnexpectedEOF
	_, err := c.render(t, "menu", "ns_a")
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	c.failure = nil
	_, err = c.render(t, "menu", "ns_a")
	require.NoError(t, err)
	assert.Equal(t, 2, c.renderings)
}
