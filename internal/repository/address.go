package repository

import (
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"berth/internal/fault"
)

const maxURL = 2000

// sshAddress captures the host and the path of git@host:path, ssh://… and git://….
var sshAddress = regexp.MustCompile(`^(?:(?:ssh|git|git\+ssh)://(?:[^@/]+@)?([\w.-]+)(?::\d+)?/|[\w.-]+@([\w.-]+):/?)([\w./~-]+)$`)

// NormalizeURL returns a typed clone address as it is stored. Its errors repeat
// nothing that could be a token.
func NormalizeURL(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if parts := sshAddress.FindStringSubmatch(typed); parts != nil {
		return "", fault.Invalid(URLPath, "Berth reaches repositories over HTTPS. Enter https://%s/%s", parts[1]+parts[2], parts[3])
	}
	switch {
	case len(typed) > maxURL:
		return "", fault.Invalid(URLPath, "URL must be %d characters or fewer", maxURL)
	case strings.ContainsFunc(typed, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }):
		return "", fault.Invalid(URLPath, "Enter the URL alone, without spaces or invisible characters")
	case !strings.Contains(typed, "://"):
		typed = "https://" + typed
	}
	address, err := url.Parse(typed)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return "", fault.Invalid(URLPath, "Enter the repository's HTTPS address, such as https://github.com/acme/api")
	}
	if _, hasPassword := address.User.Password(); hasPassword {
		return "", fault.Invalid(URLPath, "Remove the user name and password from the URL, and give the token as a Secret")
	}
	if address.Scheme == "http" && !isLoopback(address.Hostname()) {
		return "", fault.Invalid(URLPath, "Enter an address that starts with https://. Plain HTTP works only for a server on Berth's own machine")
	}
	// Some hosts put a user name in the address that they offer for copying.
	return address.Scheme + "://" + strings.ToLower(address.Host) + strings.TrimRight(address.EscapedPath(), "/"), nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
