package agents

import (
	"github.com/a-h/templ"

	"berth/templates/ui"
)

// Tab is the frame of an Agent's page, for a tab that has a package of its own.
func Tab(frame ui.Frame, head ui.Head, h Header, tab, events string) templ.Component {
	return page(frame, head, h, tab, events)
}
