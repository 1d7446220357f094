package slack

import (
	"berth/internal/access"
	"berth/internal/secret"
)

// DefaultURL is Slack's Web API, unless the Installation has another address.
const DefaultURL = "https://slack.com/api/"

// Directory finds a workspace's people and channels.
type Directory struct {
	Access  *access.Control
	Secrets *secret.Service
	URL     string
}
