package kubernetes

import (
	"context"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"

	"berth/internal/compute"
)

// Dial implements [compute.Driver]. A forwarded port reaches the Pod's loopback,
// so the runtime listens nowhere else, and Berth can be outside the cluster.
func (d *Driver) Dial(ctx context.Context, agentID string) (net.Conn, error) {
	if err := d.Prepare(ctx, nil); err != nil {
		return nil, err
	}
	if seen := d.snapshot(agentID); seen.launch() == "" || seen.currentPod() == nil {
		return nil, compute.ErrNotRunning
	}
	near, far := net.Pipe()
	opened := make(chan error, 1)
	go d.forward(agentID, far, opened) // client-go's dialer takes no context.
	var err error
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		near.Close()
		return nil, compute.NotAnswering(err)
	}
	return near, nil
}

// forward carries conn to the Agent's port until either end closes.
func (d *Driver) forward(agentID string, conn net.Conn, opened chan<- error) {
	defer conn.Close()
	dialer, err := portforward.NewSPDYOverWebsocketDialerForStreaming(d.api.request("GET", podOf(agentID)).SubResource("portforward").URL(), d.api.config)
	if err != nil {
		opened <- err
		return
	}
	tunnel, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	if err != nil {
		opened <- err
		return
	}
	defer tunnel.Close()
	stream, err := openStream(tunnel)
	if opened <- err; err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stream, conn) // Either way, the caller is done.
		tunnel.Close()
	}()
	_, _ = io.Copy(conn, stream) // The caller sees the connection close.
}

func openStream(tunnel httpstream.Connection) (httpstream.Stream, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(portOf(0)))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	// The protocol wants a stream for errors first. After one, the kubelet closes the other.
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	failures, err := tunnel.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	go io.Copy(io.Discard, failures) //nolint:errcheck // Unread, it would hold up the other stream.
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	return tunnel.CreateStream(headers)
}
