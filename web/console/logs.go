package console

import (
	"cmp"
	"time"

	"berth/templates/agents"
)

const logPollInterval = 500 * time.Millisecond

func showLogs(r *request) error {
	header, err := r.header()
	if err != nil {
		return r.followDeletion(err)
	}
	page, err := r.app.Deployments.Logs(r.ctx, r.actor, r.namespaceID, r.id(), "")
	if err != nil {
		return err
	}
	return screen(r, agents.Logs, agents.LogsView{Header: header, Page: page}, nil)
}

func streamLogs(r *request) error {
	cursor := cmp.Or(r.Request().Header.Get("Last-Event-ID"), r.QueryParam("cursor"))
	return r.streamAgent(logPollInterval, func(live *liveRegions) error {
		header, err := r.header()
		if err != nil {
			return err
		}
		page, err := r.app.Deployments.Logs(r.ctx, r.actor, r.namespaceID, r.id(), cursor)
		if err != nil {
			return err
		}
		if cursor = page.Cursor; len(page.Lines) > 0 {
			if err := live.add(agents.LogID, "beforeend", cursor, agents.LogLines(page.Lines)); err != nil {
				return err
			}
		}
		return live.showHeader(header)
	})
}
