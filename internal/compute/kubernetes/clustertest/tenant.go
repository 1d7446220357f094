package clustertest

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth/packaging"
)

// Tenant is one installation of Berth's namespaces and rights.
type Tenant struct {
	// Namespace is the Agents'.
	Namespace string
	// BerthNamespace holds Berth's ServiceAccount.
	BerthNamespace string
	// Kubeconfig is a file with that ServiceAccount's token. Its default
	// namespace is BerthNamespace, as in Berth's own Pod.
	Kubeconfig string

	cluster *Cluster
}

// Install applies the manifests that Berth ships, except its server, to
// namespaces that no other Tenant has. Their names begin with name, which must
// suit a namespace.
func (c *Cluster) Install(ctx context.Context, name string) (Tenant, error) {
	home := fmt.Sprintf("%s-%d", name, c.tenants.Add(1))
	t := Tenant{Namespace: home + "-agents", BerthNamespace: home, Kubeconfig: c.path(home + ".kubeconfig"), cluster: c}
	manifests, err := shippedManifests(home)
	if err != nil {
		return Tenant{}, err
	}
	if _, err := c.Kubectl(ctx, manifests, "create", "--filename=-"); err != nil {
		return Tenant{}, err
	}
	if err := t.confineTo(ctx, cmp.Or(c.realNode, t.simulatedNode())); err != nil {
		return Tenant{}, err
	}
	token, err := c.Kubectl(ctx, "", "create", "token", "berth", "--namespace", home, "--duration=24h")
	if err != nil {
		return Tenant{}, err
	}
	if err := c.write(map[string]string{home + ".kubeconfig": c.kubeconfig(strings.TrimSpace(token), home)}); err != nil {
		return Tenant{}, err
	}
	return t, c.awaitAccount(ctx, t.Namespace)
}

// shippedManifests renames the namespaces "berth" and "berth-agents" to begin with home.
func shippedManifests(home string) (string, error) {
	var documents []string
	for _, file := range []struct{ name, field string }{
		{"namespaces.yaml", "name"}, {"account.yaml", "namespace"}, {"rbac.yaml", "namespace"},
	} {
		content, err := packaging.Kubernetes.ReadFile("kubernetes/" + file.name)
		if err != nil {
			return "", err
		}
		field := " " + file.field + ": "
		documents = append(documents, strings.ReplaceAll(string(content), field+"berth", field+home))
	}
	return strings.Join(documents, "---\n"), nil
}

// confineTo keeps the Tenant's later Pods to one node, which need not exist.
func (t Tenant) confineTo(ctx context.Context, node string) error {
	_, err := t.cluster.Kubectl(ctx, "", "annotate", "--overwrite", "namespace", t.Namespace,
		"scheduler.alpha.kubernetes.io/node-selector="+corev1.LabelHostname+"="+node)
	return err
}

// Kubectl is [Cluster.Kubectl] in the Agents' namespace, still as the administrator.
func (t Tenant) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	return t.cluster.Kubectl(ctx, stdin, append([]string{"--namespace=" + t.Namespace}, args...)...)
}
