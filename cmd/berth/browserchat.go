package main

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"berth/web/browserchat"
)

type browserChatFlags struct {
	BrowserChat       bool   `help:"Let Agents offer OpenClaw's Control UI, each at an origin of its own."`
	BrowserChatDomain string `placeholder:"DOMAIN" help:"The domain beneath which those origins are, unless Berth is on loopback. Implies --browser-chat."`
}

var domainAndPort = regexp.MustCompile(`^([a-z0-9-]+\.)+[a-z][a-z0-9-]*(:[0-9]{1,5})?$`)

// browserOrigins returns nil if browser chat is off.
func (f browserChatFlags) browserOrigins(listen string, publicURL *url.URL) (origins func(agentID string) string, err error) {
	listenHost, _, _ := net.SplitHostPort(listen)
	switch {
	case f.BrowserChatDomain != "":
		return originsBeneath(f.BrowserChatDomain, publicURL)
	case !f.BrowserChat:
	case isLoopback(listenHost) && isLoopback(publicURL.Hostname()):
		origins = browserchat.Origins(publicURL.Scheme, strings.TrimSuffix("localhost:"+publicURL.Port(), ":"))
	default:
		err = errors.New("beyond loopback, --browser-chat needs --browser-chat-domain and an https --public-url")
	}
	return origins, err
}

func originsBeneath(given string, publicURL *url.URL) (func(agentID string) string, error) {
	parent := strings.ToLower(strings.TrimRight(strings.TrimSpace(given), "/"))
	parent = strings.TrimLeft(strings.TrimPrefix(parent, "https://"), "*.")
	domain, _, _ := strings.Cut(parent, ":")
	switch {
	case !domainAndPort.MatchString(parent):
		return nil, errors.New("--browser-chat-domain must look like agents.example.net, and is served over HTTPS only")
	case publicURL.Scheme != "https":
		return nil, errors.New("--browser-chat-domain needs an https --public-url")
	case siteOf("agent."+domain) == siteOf(strings.ToLower(publicURL.Hostname())):
		return nil, errors.New("--browser-chat-domain must be outside " + siteOf("agent."+domain) + ", where an Agent's page could set cookies for the console")
	}
	return browserchat.Origins("https", parent), nil
}

// siteOf returns the widest domain for which a page on host can set a cookie.
func siteOf(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
