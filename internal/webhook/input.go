package webhook

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"berth/internal/fault"
	"berth/internal/provider"
)

const (
	urlPath   = "/url"
	maxURL    = 2000
	slackHost = "hooks.slack.com"
)

// Format is how an event is written.
type Format string

// The formats of a webhook.
const (
	// JSON is an [Event], signed as the Standard Webhooks specification says.
	JSON  Format = "json"
	Slack Format = "slack"
)

var formatLabels = map[Format]string{JSON: "Signed JSON", Slack: "Slack message"}

// Label is the format for people.
func (f Format) Label() string { return formatLabels[f] }

// Input is a webhook to save.
type Input struct {
	URL    string `json:"url" doc:"Stored encrypted, and never returned."`
	Format Format `json:"format,omitempty" enum:"json,slack" doc:"The default is json. An address at hooks.slack.com always gets slack."`
}

// normalize keeps the path and the query, which only the receiver can judge. Its
// errors never repeat what was typed.
func (in Input) normalize() (Input, error) {
	address, urlErr := parseURL(strings.TrimSpace(in.URL))
	var formatErr error
	if in.Format = cmp.Or(in.Format, JSON); in.Format.Label() == "" {
		formatErr = fault.Invalid("/format", "Format must be %s or %s", JSON, Slack)
	}
	if err := fault.Join(urlErr, formatErr); err != nil {
		return Input{}, err
	}
	if in.URL = address.String(); address.Hostname() == slackHost {
		in.Format = Slack
	}
	return in, nil
}

func parseURL(typed string) (*url.URL, error) {
	malformed := fault.Invalid(urlPath, "Enter the receiver's HTTP address, such as https://example.com/hooks/berth")
	switch {
	case len(typed) > maxURL:
		return nil, fault.Invalid(urlPath, "URL must be %d characters or fewer", maxURL)
	case strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }):
		return nil, fault.Invalid(urlPath, "URL must not contain spaces or invisible characters")
	case !strings.Contains(typed, "://"):
		typed = "//" + strings.TrimPrefix(typed, "//")
	}
	address, err := url.Parse(typed)
	if err != nil || address.Host == "" {
		return nil, malformed
	}
	// The rule for a provider's host serves here too, and guesses a missing scheme.
	origin, err := provider.NormalizeBaseURL((&url.URL{Scheme: address.Scheme, Host: address.Host}).String(), provider.Messages)
	if err != nil {
		return nil, malformed
	}
	address.Scheme, address.Host, _ = strings.Cut(origin, "://")
	return address, nil
}
