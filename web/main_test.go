package web_test

import (
	"testing"

	"berth/internal/app/apptest"
	"berth/web/webtest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func newSite(t *testing.T) *webtest.Site {
	return webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, BrowserChat: true})
}
