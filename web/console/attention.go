package console

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/attention"
	"berth/internal/webhook"
	pages "berth/templates/attention"
	"berth/templates/ui"
)

func (con *Console) mountAttention(g *echo.Group) {
	g.GET("/attention", con.inNamespace(showAttention))
	g.GET("/attention/entries", unnoticed(con.inNamespace(refreshAttention)))
	g.GET("/attention/webhook", con.inNamespace(showWebhook))
	g.POST("/attention/webhook", con.inNamespace(saveWebhook))
	g.POST("/attention/webhook/test", con.inNamespace(testWebhook))
	g.POST("/attention/webhook/delete", con.inNamespace(removeWebhook))
}

// EntryLinks says where each entry is dealt with, for use outside the console.
func EntryLinks(publicURL string) func(attention.Entry) string {
	return func(e attention.Entry) string {
		page, _ := pages.Remedy(ui.Links{Root: publicURL + Path}, e)
		return page
	}
}

func showAttention(r *request) error {
	view, err := r.attention()
	if err != nil {
		return err
	}
	view.MayConnect = r.may(access.Administer, access.Namespace(r.namespaceID))
	return screen(r, pages.List, view, nil)
}

func refreshAttention(r *request) error {
	view, err := r.attention()
	if err != nil {
		return err
	}
	return r.render(http.StatusOK, pages.Refresh(view))
}

func (r *request) attention() (pages.ListView, error) {
	listing, place := r.listing(string(ui.Attention))
	page, total, err := r.app.Attention.List(r.ctx, r.actor, r.namespaceID, place)
	listing.Next = page.Next
	return pages.ListView{Listing: listing, Entries: page.Items, Total: total}, err
}

func showWebhook(r *request) error { return r.renderWebhook(pages.WebhookView{}) }

func saveWebhook(r *request) error {
	in := webhook.Input{URL: r.posted("url"), Format: webhook.Format(r.posted("format"))}
	switch saved, err := r.app.Webhooks.Save(r.ctx, r.actor, r.namespaceID, in); {
	case isDenial(err):
		return err
	case err != nil:
		return r.renderWebhook(pages.WebhookView{Chosen: in.Format, Problems: r.problemsOf(err)})
	case saved.SigningKey != "":
		return screen(r, pages.Webhook, pages.WebhookView{Saved: saved}, nil)
	}
	return r.done("Saved the webhook", r.links().Page(pages.WebhookPath))
}

func testWebhook(r *request) error {
	tested, err := r.app.Webhooks.Test(r.ctx, r.actor, r.namespaceID)
	if err != nil {
		return err
	}
	return r.renderWebhook(pages.WebhookView{Tested: tested})
}

func removeWebhook(r *request) error {
	if err := r.app.Webhooks.Remove(r.ctx, r.actor, r.namespaceID); err != nil {
		return err
	}
	return r.done("Removed the webhook", r.links().Page(pages.WebhookPath))
}

func (r *request) renderWebhook(view pages.WebhookView) (err error) {
	view.Webhook, err = r.app.Webhooks.Get(r.ctx, r.actor, r.namespaceID)
	if err != nil && !errors.Is(err, webhook.ErrNone) {
		return err
	}
	return screen(r, pages.Webhook, view, view.Problems)
}
