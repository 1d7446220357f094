package clustertest

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SimulatedPods is how many Pods a simulated node has room for.
const SimulatedPods = 2000

func (t Tenant) simulatedNode() string { return t.Namespace }

// WithholdNode keeps the Tenant's later Pods unschedulable until [Tenant.SimulateNode].
func (t Tenant) WithholdNode(ctx context.Context) error { return t.confineTo(ctx, t.simulatedNode()) }

// SimulateNode adds a node for this Tenant alone.
// Nothing runs there: a Pod is reported ready as soon as it is scheduled, and
// is gone as soon as it is deleted. Its status is written once, so a test may
// then patch it. It has no logs, exec or ports.
func (t Tenant) SimulateNode(ctx context.Context) error {
	c, name := t.cluster, t.simulatedNode()
	if err := t.WithholdNode(ctx); err != nil {
		return err
	}
	room := corev1.ResourceList{
		corev1.ResourcePods:             *resource.NewQuantity(SimulatedPods, resource.DecimalSI),
		corev1.ResourceCPU:              resource.MustParse("16000"),
		corev1.ResourceMemory:           resource.MustParse("64Ti"),
		corev1.ResourceEphemeralStorage: resource.MustParse("64Ti"),
	}
	err := c.core.Post().Resource("nodes").Body(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"}},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}).Do(ctx).Error()
	if err == nil {
		control(c, t.Namespace, "pods", t.simulateKubelet)
	}
	return err
}

func (t Tenant) simulateKubelet(ctx context.Context, pod *corev1.Pod, gone bool) error {
	core := t.cluster.core
	switch grace := pod.DeletionGracePeriodSeconds; {
	case gone || pod.Spec.NodeName != t.simulatedNode():
		return nil
	case grace != nil && *grace > 0:
		now := metav1.NewDeleteOptions(0)
		now.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		return core.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(now).Do(ctx).Error()
	case grace == nil && pod.Status.StartTime == nil && len(pod.Status.ContainerStatuses) == 0:
		return core.Put().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("status").Body(running(pod)).Do(ctx).Error()
	default:
		return nil
	}
}

// running returns a copy of pod as a kubelet reports it once all is well.
func running(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	status, now := &pod.Status, metav1.Now()
	status.Phase, status.StartTime = corev1.PodRunning, &now
	for _, condition := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	started := func(container corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		}
	}
	for _, container := range pod.Spec.InitContainers {
		each := started(container)
		if sidecar := container.RestartPolicy != nil; !sidecar {
			each.Started = new(false)
			each.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, each)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, started(container))
	}
	return pod
}
