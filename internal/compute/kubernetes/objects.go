package kubernetes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"berth/internal/compute"
	"berth/internal/compute/kubernetes/pod"
)

const (
	// toolsContainer runs Berth's commands. It has no credentials, and stays up while a runtime crashes.
	toolsContainer = "tools"
	// Each member of a process counts up from these. OpenClaw takes some ports above its own.
	firstPort, firstHealthPort, portSpacing = 18789, 18700, 1000

	agentUser   = 1000
	stopSeconds = 10
	// The Pod's group may read what comes from a Secret.
	secretMode = 0o440
	seedKey    = "seed.gz"
)

func portOf(member int) int       { return firstPort + member*portSpacing }
func healthPortOf(member int) int { return firstHealthPort + member }

// appetite is what a container asks the scheduler for.
type appetite struct{ milliCPU, memory int64 }

var (
	// Codex needs a tenth of the memory that OpenClaw does.
	appetites    = map[string]appetite{"codex": {50, 128 << 20}, toolsContainer: {10, 32 << 20}}
	usualRuntime = appetite{100, 1 << 30}
)

func (o Options) claim(agentID string) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Labels: o.claimLabels(agentID)},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(o.VolumeSize, resource.BinarySI)},
			},
		},
	}
	if o.StorageClass != "" {
		claim.Spec.StorageClassName = &o.StorageClass
	}
	return claim
}

// policy admits only the Pods of Berth, which are in the namespace home.
func policy(agentID, home string) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(agentID)},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: labelsOf(agentID)},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: home}},
				PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": "berth"}},
			}}}},
		},
	}
}

func secret(agentID string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(agentID)}, Data: data}
}

// workload is an Agent's StatefulSet, with the contents of the Secret that it mounts.
type workload struct {
	options Options
	agentID string
	set     *appsv1.StatefulSet
	data    map[string][]byte
}

// workload returns one that only runs commands.
func (o Options) workload(agentID string, replicas int32) *workload {
	w := &workload{options: o, agentID: agentID, data: map[string][]byte{}}
	w.set = &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(agentID)},
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labelsOf(agentID)},
			// In order, a Pod that never became ready could hold up its own replacement.
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			RevisionHistoryLimit: new(int32(0)),
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(agentID)}, Spec: corev1.PodSpec{
				AutomountServiceAccountToken:  new(false),
				EnableServiceLinks:            new(false),
				TerminationGracePeriodSeconds: new(int64(stopSeconds)),
				SecurityContext: &corev1.PodSecurityContext{
					RunAsNonRoot: new(true), RunAsUser: new(int64(agentUser)), RunAsGroup: new(int64(agentUser)),
					FSGroup: new(int64(agentUser)), FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Volumes: []corev1.Volume{
					{Name: "agent", VolumeSource: corev1.VolumeSource{
						PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claimOf(agentID).objectName},
					}},
					{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
					{Name: "seed", VolumeSource: corev1.VolumeSource{
						Secret: &corev1.SecretVolumeSource{SecretName: seedOf(agentID).objectName, Optional: new(true), DefaultMode: new(int32(secretMode))},
					}},
				},
				Containers: []corev1.Container{o.container(toolsContainer, "idle")},
			}},
		},
	}
	return w
}

// atRest is what a running StatefulSet becomes when it is stopped. It keeps its
// image, since it must name one though no Pod is made of it.
func (o Options) atRest(agentID string, running *appsv1.StatefulSet) *appsv1.StatefulSet {
	o.Image = running.Spec.Template.Spec.Containers[0].Image
	return o.workload(agentID, 0).set
}

// launch adds a container for each member of process. The keys of the Secret carry
// the launch's ID, so that a node cannot start the Pod with an earlier one's.
func (w *workload) launch(id string, process compute.Process) error {
	template := &w.set.Spec.Template
	template.Labels[launchLabel] = id
	var shared []corev1.VolumeMount
	if files := process.AllFiles(); len(files) > 0 {
		shared = append(shared, w.mount(id, "settings", pod.Settings, files))
	}
	for i, member := range process.Members() {
		launch, err := json.Marshal(pod.Launch{
			Command: member.Command, Env: member.Env, Secrets: member.Secrets, Installs: member.Installs,
			Port: portOf(i), ReadyPath: member.ReadyPath, HealthPort: healthPortOf(i),
		})
		if err != nil {
			return err
		}
		name := cmp.Or(member.Name, fmt.Sprint("runtime-", i))
		dir, file := path.Split(pod.LaunchFile)
		container := w.options.container(name, "run")
		container.VolumeMounts = append(append(container.VolumeMounts, shared...), w.mount(id, name, path.Clean(dir), map[string][]byte{file: launch}))
		container.ReadinessProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt(healthPortOf(i))}},
			PeriodSeconds: 2, TimeoutSeconds: int32(compute.ProbeTimeout.Seconds()), FailureThreshold: 8,
		}
		// kubectl takes the first container for its default.
		template.Spec.Containers = slices.Insert(template.Spec.Containers, i, container)
	}
	return nil
}

// mount adds a volume of files that are kept in the Agent's Secret.
func (w *workload) mount(launchID, name, dir string, files map[string][]byte) corev1.VolumeMount {
	source := &corev1.SecretVolumeSource{SecretName: secretOf(w.agentID).objectName, DefaultMode: new(int32(secretMode))}
	for i, file := range slices.Sorted(maps.Keys(files)) {
		key := fmt.Sprint(launchID, ".", name, ".", i)
		w.data[key], source.Items = files[file], append(source.Items, corev1.KeyToPath{Key: key, Path: file})
	}
	spec := &w.set.Spec.Template.Spec
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: source}})
	return corev1.VolumeMount{Name: name, MountPath: dir, ReadOnly: true}
}

func (o Options) container(name, role string) corev1.Container {
	asks := cmp.Or(appetites[name], usualRuntime)
	return corev1.Container{
		Name: name, Image: o.Image, Command: []string{pod.Program, "pod", role},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		Resources: corev1.ResourceRequirements{
			Requests: resources(min(asks.milliCPU, o.CPULimit.MilliValue()), min(asks.memory, o.MemoryLimit)),
			Limits:   resources(o.CPULimit.MilliValue(), o.MemoryLimit),
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "agent", MountPath: pod.Claim},
			{Name: "tmp", MountPath: "/tmp"},
			{Name: "seed", MountPath: path.Dir(pod.SeedFile), ReadOnly: true},
		},
	}
}

func resources(milliCPU, memory int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
	}
}
