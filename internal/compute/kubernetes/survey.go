package kubernetes

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"berth/internal/compute"
	"berth/internal/fault"
)

// installationLabel says on a claim which Installation made it, since several may
// share a namespace. An Agent's other objects are whoever's its claim is.
const installationLabel = "berth/installation"

var _ compute.Surveyor = (*Driver)(nil)

func (o Options) claimLabels(agentID string) map[string]string {
	labels := labelsOf(agentID)
	labels[installationLabel] = o.InstallationID
	return labels
}

// Namespace is where the Agents' objects are.
func (d *Driver) Namespace() string { return d.options.Namespace }

// Storage tells people where the files of a namespace's Agents are.
func Storage(namespace string) string {
	return fmt.Sprintf("the volume claims labelled %s in the namespace %s", agentLabel, namespace)
}

// Survey implements [compute.Surveyor]. It asks the API server, and not the view.
func (d *Driver) Survey(ctx context.Context) (compute.Survey, error) {
	s := compute.Survey{OutlivesServer: true}
	seen, err := d.api.workloads(ctx)
	if err != nil {
		return s, explainOnce(err)
	}
	// A claim is made before its workload, so it is looked for after. One without
	// Berth's labels counts too, if it has an Agent's name.
	stored := map[string]object{}
	err = d.api.each(ctx, claims, "", func(claim object) {
		if agentID := agentNamedBy(claim.GetName()); agentID != "" && nameOf(agentID) == claim.GetName() {
			stored[agentID] = claim
		}
	})
	if err != nil {
		return s, explainOnce(err)
	}

	for _, agentID := range slices.Sorted(maps.Keys(stored)) {
		switch claim := stored[agentID]; {
		case d.isAnothers(claim):
			delete(seen, agentID)
		case isTrashed(claim):
			s.Trash = append(s.Trash, d.entry(agentID, claim))
		default:
			s.Places = append(s.Places, d.entry(agentID, claim))
		}
	}
	for _, agentID := range slices.Sorted(maps.Keys(seen)) {
		if runner, exists := d.runner(agentID, seen[agentID], stored[agentID]); exists {
			s.Processes = append(s.Processes, runner)
		}
	}
	return s, nil
}

func (d *Driver) isOurs(claim object) bool {
	return claim != nil && claim.GetLabels()[installationLabel] == d.options.InstallationID
}

func (d *Driver) isAnothers(claim object) bool {
	return claim.GetLabels()[installationLabel] != "" && !d.isOurs(claim)
}

func (d *Driver) entry(agentID string, claim object) compute.Entry {
	entry := compute.Entry{
		Name:    d.api.describe(claimOf(agentID)),
		Removal: "kubectl delete persistentvolumeclaim -n " + d.api.namespace + " " + claim.GetName(),
		AgentID: agentID, Foreign: ownerOf(claim) != agentID, Unattributed: !d.isOurs(claim),
	}
	entry.Restorable = isTrashed(claim) && !entry.Foreign && !isGoing(claim)
	if isGoing(claim) {
		entry.Fault = fault.New(fault.ResourceConflict, "The %s is being deleted, and its files go with it. Copy what you need while a Pod still has it", entry.Name)
	}
	return entry
}

// runner leaves out a StatefulSet at rest if there is a claim, which stands for it.
func (d *Driver) runner(agentID string, seen snapshot, claim object) (runner compute.Runner, exists bool) {
	runner = compute.Runner{AgentID: agentID, Name: d.api.describe(setOf(agentID)), IsRuntime: seen.launch() != "", Unattributed: !d.isOurs(claim)}
	if seen.pod != nil && !seen.wantsPod() {
		runner.Name, runner.IsRuntime = d.api.describe(podOf(agentID)), seen.pod.Labels[launchLabel] != ""
	}
	return runner, seen.wantsPod() || seen.pod != nil || claim == nil
}

// workloads returns Berth's StatefulSets and Pods, by Agent ID.
func (a *api) workloads(ctx context.Context) (map[string]snapshot, error) {
	seen := map[string]snapshot{}
	note := func(o object) {
		agentID := concerned(o)
		its := seen[agentID]
		switch o := o.(type) {
		case *appsv1.StatefulSet:
			its.set = o
		case *corev1.Pod:
			its.pod = o
		}
		if agentID != "" {
			seen[agentID] = its
		}
	}
	if err := a.each(ctx, statefulSets, ownObjects, note); err != nil {
		return nil, err
	}
	return seen, a.each(ctx, pods, ownObjects, note)
}
