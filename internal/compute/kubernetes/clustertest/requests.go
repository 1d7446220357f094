package clustertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
)

const (
	auditPolicyFile = "audit-policy.yaml"
	auditLogFile    = "audit.log"

	// A request is logged before it is served, so one that was answered has been counted.
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
`
)

// Requests counts API requests by verb and resource, as in "watch pods" and
// "create pods/exec". A request for no resource has its path, as in "get /version".
type Requests map[string]int

// Total is the number of all the requests.
func (r Requests) Total() (total int) {
	for _, count := range r {
		total += count
	}
	return total
}

// Since returns the requests that are not in an earlier count.
func (r Requests) Since(earlier Requests) Requests {
	later := Requests{}
	for kind, count := range r {
		if count > earlier[kind] {
			later[kind] = count - earlier[kind]
		}
	}
	return later
}

// Requests returns all that the Tenant's ServiceAccount has asked so far,
// allowed or not, from the API server's audit log.
func (t Tenant) Requests() (Requests, error) {
	log, err := os.ReadFile(t.cluster.path(auditLogFile))
	if err != nil {
		return nil, err
	}
	requests := Requests{}
	// The last line may be half written.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ObjectRef        *struct{ Resource, Subresource string }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("read the audit log: %w", err)
		}
		if event.User.Username != "system:serviceaccount:"+t.BerthNamespace+":berth" {
			continue
		}
		target := event.RequestURI
		if event.ObjectRef != nil {
			target = path.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource)
		}
		requests[event.Verb+" "+target]++
	}
	return requests, nil
}
