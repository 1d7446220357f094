package kubernetes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"berth/internal/compute"
	"berth/internal/fault"
)

// A runtime is in a crash loop once it has been restarted crashLimit times, unless
// its last run lasted stableAfter, which is when the kubelet forgets too.
const (
	crashLimit  = 3
	stableAfter = 10 * time.Minute
)

// snapshot is what is in view of one Agent. The set and the Pod may each be nil.
type snapshot struct {
	set        *appsv1.StatefulSet
	pod        *corev1.Pod
	complaints []*corev1.Event
}

func (s *sight) of(agentID string) (seen snapshot) {
	for _, set := range indexed[*appsv1.StatefulSet](s.sets, agentID) {
		seen.set = set
	}
	for _, pod := range indexed[*corev1.Pod](s.pods, agentID) {
		seen.pod = pod
	}
	seen.complaints = indexed[*corev1.Event](s.complaints, agentID)
	return seen
}

func indexed[T any](store cache.Indexer, agentID string) (found []T) {
	objects, _ := store.ByIndex(byAgent, agentID) // Only an unknown index fails.
	for _, o := range objects {
		found = append(found, o.(T))
	}
	return found
}

// wantsPod is false for a stopped Agent.
func (s snapshot) wantsPod() bool {
	return s.set != nil && !isGoing(s.set) && *s.set.Spec.Replicas > 0
}

// launch is the one that should be running, if any.
func (s snapshot) launch() string {
	if !s.wantsPod() {
		return ""
	}
	return s.set.Spec.Template.Labels[launchLabel]
}

// currentPod is nil unless the Pod is the one that is wanted.
func (s snapshot) currentPod() *corev1.Pod {
	if !s.wantsPod() || s.pod == nil || isGoing(s.pod) || s.pod.Labels[launchLabel] != s.launch() {
		return nil
	}
	return s.pod
}

// Observe implements [compute.Driver].
func (d *Driver) Observe(agentID string) compute.Observation {
	s := d.view.current.Load()
	if s.blind != nil {
		return compute.Observation{Phase: compute.Unknown, Obstacle: fault.From(s.blind).Message}
	}
	switch seen := s.of(agentID); {
	case seen.launch() != "":
		return d.observe(seen)
	case seen.pod != nil && seen.pod.Labels[launchLabel] != "":
		return compute.Observation{Phase: compute.Stopping}
	}
	return compute.Observation{}
}

// observe describes the Pod that is wanted, whether it runs the Agent or only commands.
func (d *Driver) observe(seen snapshot) compute.Observation {
	pod := seen.currentPod()
	if pod == nil {
		o := compute.Observation{Phase: compute.Starting}
		if complaint := seen.complaint(seen.set, "FailedCreate"); complaint != "" && seen.pod == nil {
			o.Obstacle = "Kubernetes will not create the Agent's Pod: " + complaint
		}
		return o
	}

	o := compute.Observation{Phase: compute.Starting, Obstacle: seen.delay()}
	ready := condition(pod, corev1.PodReady)
	for _, container := range pod.Status.ContainerStatuses {
		if obstacle := obstacleTo(container); obstacle != "" {
			return compute.Observation{Phase: compute.Stuck, Obstacle: obstacle}
		}
		if ended := lastExit(container); ended != nil && o.Phase != compute.CrashLoop {
			o = d.afterExit(container, ended)
		}
	}
	if ready.Status == corev1.ConditionTrue {
		o.Phase, o.Obstacle = compute.Ready, ""
	} else if o.Phase == compute.Starting && wasReady(pod, ready) {
		o.Phase = compute.Unhealthy
	}
	return o
}

// wasReady tells a Pod that has stopped answering from one that is yet to: the
// condition of that one has not changed since before its containers started.
func wasReady(pod *corev1.Pod, ready corev1.PodCondition) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Running != nil && ready.LastTransitionTime.After(c.State.Running.StartedAt.Add(time.Second))
	})
}

func lastExit(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	if container.State.Terminated != nil {
		return container.State.Terminated
	}
	return container.LastTerminationState.Terminated
}

func (d *Driver) afterExit(container corev1.ContainerStatus, ended *corev1.ContainerStateTerminated) compute.Observation {
	o := compute.Observation{Phase: compute.Unhealthy, LastExit: compute.Ending(int(ended.ExitCode))}
	if ended.Reason == "OOMKilled" {
		o.OutOfMemory = true
		o.LastExit = fmt.Sprintf("was ended for running out of memory (its limit is %s)", humanize.IBytes(uint64(d.options.MemoryLimit)))
	}
	if !container.Ready && container.RestartCount >= crashLimit && ended.FinishedAt.Sub(ended.StartedAt.Time) < stableAfter {
		o.Phase = compute.CrashLoop
	}
	return o
}

// obstacleTo words what keeps a container from ever starting, if anything does.
func obstacleTo(container corev1.ContainerStatus) string {
	if ended := lastExit(container); ended != nil && ended.Reason == "StartError" && container.State.Running == nil {
		return fmt.Sprintf("The image %s does not start: %s. Check that --kubernetes-image names Berth's runtime image", container.Image, sentence(ended.Message))
	}
	if container.State.Waiting == nil {
		return ""
	}
	switch waiting := container.State.Waiting; waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
		return fmt.Sprintf("The cluster cannot pull the image %s. Check --kubernetes-image, and that the nodes may pull from its registry", container.Image)
	case "CreateContainerConfigError":
		return "Kubernetes cannot set up the Agent's container: " + sentence(waiting.Message)
	}
	return ""
}

// delay words what holds up a Pending Pod. The cluster may yet remove it, as by adding a node.
func (s snapshot) delay() string {
	if s.pod.Status.Phase != corev1.PodPending {
		return ""
	}
	scheduled := condition(s.pod, corev1.PodScheduled)
	// Later sentences are about evicting other Pods.
	why, _, _ := strings.Cut(scheduled.Message, ". ")
	switch {
	case scheduled.Reason != corev1.PodReasonUnschedulable:
	case strings.Contains(why, "PersistentVolumeClaim"):
		return "The Agent's Pod is waiting for its volume. If that lasts, check --kubernetes-storage-class and the cluster's default class"
	default:
		return "No node of the cluster can take the Agent's Pod: " + sentence(why)
	}
	if complaint := s.complaint(s.pod, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"); complaint != "" {
		return "The node cannot start the Agent's Pod yet: " + complaint
	}
	return ""
}

// complaint returns the latest warning about an object that has one of the reasons.
func (s snapshot) complaint(about object, reasons ...string) string {
	var latest corev1.Event
	for _, event := range s.complaints {
		if event.InvolvedObject.UID == about.GetUID() && slices.Contains(reasons, event.Reason) && !event.LastTimestamp.Before(&latest.LastTimestamp) {
			latest = *event
		}
	}
	return sentence(latest.Message)
}

func condition(pod *corev1.Pod, which corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == which {
			return c
		}
	}
	return corev1.PodCondition{}
}
