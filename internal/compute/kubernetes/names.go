package kubernetes

import (
	"strings"

	"berth/internal/compute"
)

// The labels that mark an object as Berth's, and say whose it is.
const (
	managedByLabel = "app.kubernetes.io/managed-by"
	managedBy      = "berth"
	agentLabel     = "berth/agent"
	// launchLabel tells the Pods of one Start from any other. A Pod without it only runs commands.
	launchLabel = "berth/launch"
	// trashedLabel marks the claim of a deleted Agent.
	trashedLabel = "berth/trashed"
)

// ownObjects selects whatever a Berth has made.
const ownObjects = managedByLabel + "=" + managedBy

func labelsOf(agentID string) map[string]string {
	return map[string]string{managedByLabel: managedBy, agentLabel: agentID}
}

// ownerOf returns nothing for an object that is not Berth's.
func ownerOf(o object) string {
	if labels := o.GetLabels(); labels[managedByLabel] == managedBy {
		return labels[agentLabel]
	}
	return ""
}

// nameOf is an Agent's ID as Kubernetes allows it.
func nameOf(agentID string) string { return strings.Replace(agentID, "_", "-", 1) }

// agentNamedBy undoes [nameOf], for a Pod's name too.
func agentNamedBy(name string) string {
	for _, stem := range []string{name, strings.TrimSuffix(name, "-0")} {
		if agentID := strings.Replace(stem, "-", "_", 1); compute.CheckID(agentID) == nil {
			return agentID
		}
	}
	return ""
}

func setOf(agentID string) ref    { return ref{statefulSets, agentID, nameOf(agentID)} }
func podOf(agentID string) ref    { return ref{pods, agentID, nameOf(agentID) + "-0"} }
func claimOf(agentID string) ref  { return ref{claims, agentID, nameOf(agentID)} }
func policyOf(agentID string) ref { return ref{policies, agentID, nameOf(agentID)} }
func secretOf(agentID string) ref { return ref{secrets, agentID, nameOf(agentID)} }
func seedOf(agentID string) ref   { return ref{secrets, agentID, nameOf(agentID) + "-seed"} }

// passingObjectsOf lists all of an Agent's objects but its claim, in the order in
// which they can go. The policy guards the Pod to the last.
func passingObjectsOf(agentID string) []ref {
	return []ref{setOf(agentID), podOf(agentID), secretOf(agentID), seedOf(agentID), policyOf(agentID)}
}

// isGoing reports whether an object is being deleted.
func isGoing(o object) bool { return o.GetDeletionTimestamp() != nil }
