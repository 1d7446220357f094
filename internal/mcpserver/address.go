package mcpserver

import (
	"context"
	"net/url"
	"strings"
	"unicode"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/provider"
)

const maxURL = 2000

// reachable returns a typed URL as it is stored, if actor may reach it. It may
// wait on the network, so it comes before a transaction.
func (s *Service) reachable(ctx context.Context, actor access.Actor, typed string) (string, error) {
	address, err := normalize(strings.TrimSpace(typed))
	if err != nil {
		return "", err
	}
	return address, s.Connections.PermitTyped(ctx, actor, URLPath, address)
}

// normalize keeps the path and the query, which only the server can judge. Its
// errors never repeat what was typed, which may be a token in the wrong field.
func normalize(typed string) (string, error) {
	malformed := fault.Invalid(URLPath, "Enter the server's HTTP address, such as https://mcp.example.com/mcp")
	switch {
	case len(typed) > maxURL:
		return "", fault.Invalid(URLPath, "URL must be %d characters or fewer", maxURL)
	case strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }):
		return "", fault.Invalid(URLPath, "URL must not contain spaces or invisible characters. Berth connects to a server over HTTP, and does not start one from a command")
	case strings.ContainsAny(typed, "{}<>"):
		// A runtime would fill in ${NAME} from the Agent's environment, which has its keys.
		return "", fault.Invalid(URLPath, "Replace the placeholder in the URL with its value")
	case !strings.Contains(typed, "://"):
		typed = "//" + strings.TrimPrefix(typed, "//")
	}
	address, err := url.Parse(typed)
	if err != nil {
		return "", malformed
	}
	if address.User != nil {
		return "", fault.Invalid(URLPath, "Remove the user name and password from the URL, and give the token as a Secret")
	}
	// The rule for a provider's host serves here too, and guesses a missing scheme.
	origin, err := provider.NormalizeBaseURL((&url.URL{Scheme: address.Scheme, Host: address.Host}).String(), provider.Messages)
	if err != nil || address.Host == "" {
		return "", malformed
	}
	return origin + address.RequestURI(), nil
}
