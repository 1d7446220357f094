package provider

import (
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"

	"berth/internal/fault"
)

const exampleURL = "https://models.example.com/v1"

// routes are what people leave on when they copy a URL from a curl example.
var routes = []string{"/chat/completions", "/completions", "/responses", "/messages", "/models", "/embeddings"}

// NormalizeBaseURL turns an endpoint's address, however it was pasted, into
// the base URL that a client of api appends its routes to. Normalizing the
// result again changes nothing. Its errors never repeat what was typed, which
// may be a key in the wrong field.
func NormalizeBaseURL(typed string, api API) (string, error) {
	base, err := parseAddress(strings.TrimSpace(typed))
	if err != nil {
		return "", err
	}
	return base.Scheme + "://" + strings.ToLower(base.Host) + basePath(base.EscapedPath(), api), nil
}

func parseAddress(typed string) (*url.URL, error) {
	if typed == "" {
		return nil, fault.Invalid("", "Enter a base URL, such as %s", exampleURL)
	}
	if strings.ContainsFunc(typed, isBlank) {
		return nil, fault.Invalid("", "Base URL must not contain spaces or invisible characters")
	}
	hasScheme := strings.Contains(typed, "://")
	if !hasScheme {
		typed = "https://" + strings.TrimPrefix(typed, "//")
	}
	address, err := url.Parse(typed)
	switch {
	case err == nil && address.Scheme != "http" && address.Scheme != "https":
		return nil, fault.Invalid("", "Base URL must start with https:// or http://")
	case err != nil || !hasUsableHost(address):
		return nil, fault.Invalid("", "Enter a base URL in the form %s", exampleURL)
	case address.User != nil:
		return nil, fault.Invalid("", "Remove the user name and password from the base URL, and give the key as the API key")
	case address.RawQuery != "":
		// Clients append routes to the base URL as text, so a query would swallow them.
		return nil, fault.Invalid("", "Remove the ? and what follows it from the base URL")
	}
	if !hasScheme && looksLocal(address) {
		address.Scheme = "http"
	}
	return address, nil
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

// hasUsableHost catches what [url.Parse] lets through, such as the host
// "http:" that a missing slash leaves behind.
func hasUsableHost(address *url.URL) bool {
	if address.Hostname() == "" || strings.Contains(address.Host, "%") || strings.HasSuffix(address.Host, ":") {
		return false
	}
	if address.Port() == "" {
		return true
	}
	port, err := strconv.ParseUint(address.Port(), 10, 16)
	return err == nil && port != 0
}

// looksLocal picks out the hosts that seldom have a certificate. All others
// get HTTPS, so that a guess never sends a key across the internet in clear.
func looksLocal(address *url.URL) bool {
	if strings.HasSuffix(address.Port(), "443") {
		return false
	}
	host := strings.ToLower(address.Hostname())
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified()
	}
	switch path.Ext(host) {
	case "", ".localhost", ".local", ".internal":
		return true
	default:
		return false
	}
}

// basePath removes routes and settles the version segment: OpenAI's clients
// expect it in the base URL, while Anthropic's add it themselves.
func basePath(typed string, api API) string {
	base := strings.TrimSuffix(path.Clean("/"+typed), "/")
	for previous := ""; base != previous; {
		previous = base
		base = trimRoute(base)
		if api == Messages || strings.HasSuffix(base, "/v1/v1") {
			base = strings.TrimSuffix(base, "/v1")
		}
	}
	if base == "" && (api == ChatCompletions || api == Responses || api == "") {
		return "/v1"
	}
	return base
}

func trimRoute(endpoint string) string {
	for _, route := range routes {
		if base, found := strings.CutSuffix(endpoint, route); found {
			return base
		}
	}
	return endpoint
}
