package clustertest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	certificateFile = "server.crt"
	keyFile         = "server.key"
	signingKeyFile  = "accounts.key"
	tokensFile      = "tokens.csv"
	adminFile       = "admin.kubeconfig"

	// etcdURL names a socket in the cluster's directory. etcd insists on a port.
	etcdURL = "unix://etcd-client:0"
)

// writeSettings makes the keys and files that the programs start from.
func (c *Cluster) writeSettings(ctx context.Context) (err error) {
	if c.port, err = freePort(ctx); err != nil {
		return err
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	err = c.write(map[string]string{
		certificateFile: string(certificate),
		keyFile:         string(key),
		signingKeyFile:  string(signingKey),
		tokensFile:      token + ",admin,1,system:masters\n",
		auditPolicyFile: auditPolicy,
		adminFile:       c.kubeconfig(token, "default"),
	})
	if err != nil {
		return err
	}
	c.core, err = coreClient(c.Kubeconfig)
	return err
}

func (c *Cluster) kubeconfig(token, namespace string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
`, c.port, c.path(certificateFile), token, namespace)
}

// coreClient knows only the core group: the generated clients take minutes to compile.
func coreClient(kubeconfig string) (*rest.RESTClient, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.QPS = -1
	return rest.RESTClientFor(config)
}

func (c *Cluster) startEtcd(context.Context) error {
	// Sockets in the directory need no port that another test could take first.
	return c.launch(c.program("etcd"), "--data-dir=etcd", "--unsafe-no-fsync", "--logger=zap",
		"--listen-client-urls="+etcdURL, "--advertise-client-urls="+etcdURL, "--listen-peer-urls=unix://etcd-peer:0")
}

// StartAPIServer undoes [Cluster.StopAPIServer], at the same address, and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) (err error) {
	c.apiServer, err = startProcess(c.dir, c.program("kube-apiserver"),
		"--etcd-servers="+etcdURL,
		// This etcd cannot tell the cache how far it has got, which fails watches.
		"--watch-cache=false",
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(c.port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file="+certificateFile, "--tls-private-key-file="+keyFile,
		"--token-auth-file="+tokensFile, "--authorization-mode=RBAC",
		"--service-account-key-file="+signingKeyFile, "--service-account-signing-key-file="+signingKeyFile,
		"--service-account-issuer=https://kubernetes.default.svc", "--service-cluster-ip-range=10.96.0.0/24",
		"--kubelet-preferred-address-types=InternalIP",
		"--enable-admission-plugins=PodNodeSelector", "--disable-admission-plugins=TaintNodesByCondition",
		"--audit-policy-file="+auditPolicyFile, "--audit-log-path="+auditLogFile, "--audit-log-maxsize=10000")
	if err != nil {
		return err
	}
	return c.await(ctx, func(ctx context.Context) error {
		return c.core.Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// StopAPIServer kills the API server, as a crash would. All else keeps running.
func (c *Cluster) StopAPIServer() {
	if c.apiServer != nil {
		c.apiServer.kill()
	}
}

func (c *Cluster) startControllers(ctx context.Context) error {
	shared := []string{
		"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=5000", "--kube-api-burst=5000",
	}
	if err := c.launch(c.program("kube-scheduler"), shared...); err != nil {
		return err
	}
	err := c.launch(c.program("kube-controller-manager"), append(shared,
		// Without it a node stays ready with no heartbeat, simulated or starved of CPU.
		"--controllers=*,-node-lifecycle-controller",
		"--service-account-private-key-file="+signingKeyFile, "--root-ca-file="+certificateFile,
		// The default is a directory of the machine's, which it would make.
		"--flex-volume-plugin-dir="+c.path("volume-plugins"),
		// A binding that meets a conflict is tried again only this often.
		"--pvclaimbinder-sync-period=2s")...)
	if err != nil {
		return err
	}
	return c.awaitAccount(ctx, "default")
}

// awaitAccount waits for a namespace's default ServiceAccount, without which it admits no Pod.
func (c *Cluster) awaitAccount(ctx context.Context, namespace string) error {
	return c.await(ctx, func(ctx context.Context) error {
		return c.core.Get().Namespace(namespace).Resource("serviceaccounts").Name("default").Do(ctx).Error()
	})
}

func freePort(ctx context.Context) (int, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
