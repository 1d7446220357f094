package console

import "berth/web/browserchat"

// openBrowserChat hands the person over to the Agent's own origin. It is a link
// and not a form, because the console's forms may lead only to the console.
func openBrowserChat(r *request) error {
	ticket, err := r.app.BrowserChats.Open(r.ctx, r.actor, r.namespaceID, r.id(), r.session.Token())
	if err != nil {
		return err
	}
	return r.redirect(browserchat.Entrance(r.app.BrowserOrigin(r.id()), ticket))
}
