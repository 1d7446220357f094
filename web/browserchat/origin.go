package browserchat

import (
	"net/url"
	"strings"

	"berth/internal/naming"
)

// entrancePath takes a ticket. It is the one path on an Agent's origin that is Berth's.
const entrancePath = "/__berth__/enter"

// Origins returns the function that gives each Agent an origin of its own
// beneath parent, which is a host name with or without a port.
func Origins(scheme, parent string) func(agentID string) string {
	// A browser leaves the usual port out of the origin that it states.
	parent = strings.TrimSuffix(parent, map[string]string{"http": ":80", "https": ":443"}[scheme])
	return func(agentID string) string {
		return scheme + "://" + strings.Replace(agentID, "_", "-", 1) + "." + parent
	}
}

// Entrance is the address at which a ticket lets a browser into origin.
func Entrance(origin, ticket string) string { return origin + entrancePath + "?ticket=" + ticket }

// agentAt finds the Agent whose origin has the given host. The port does not
// count, since a proxy may leave it out.
func agentAt(host string, originOf func(agentID string) string) (agentID string, found bool) {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	label, _, _ := strings.Cut(name, ".")
	agentID = strings.Replace(label, "-", "_", 1)
	if !naming.IsID("agt", agentID) {
		return "", false
	}
	origin, err := url.Parse(originOf(agentID))
	return agentID, err == nil && origin.Hostname() == name
}
