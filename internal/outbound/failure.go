package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"syscall"

	"berth/internal/fault"
)

// Cause is why a request got no reply.
type Cause int

// The causes of a [Failure].
const (
	Broken Cause = iota
	Refused
	NotHTTPS
	Untrusted
	UnknownHost
	NotListening
	TimedOut
)

// Failure is a request that got no reply. It does not keep the error behind it,
// in which net/http quotes the URL, and the bytes of a reply that it cannot parse.
type Failure struct {
	Cause   Cause
	Message string
}

// Explain reads the error of a request to peer, which is worded like "the MCP server".
func Explain(peer string, err error) Failure {
	switch {
	case errors.Is(err, ErrRefused):
		return Failure{Refused, fault.From(err).Message}
	case errors.Is(err, http.ErrSchemeMismatch), is[tls.RecordHeaderError](err):
		return Failure{NotHTTPS, "Berth got no HTTPS answer from " + peer + ". Check the port, or start the address with http://"}
	case is[*tls.CertificateVerificationError](err):
		return Failure{Untrusted, "Berth does not trust the certificate of " + peer + ". Check the host name, or add its authority to Berth's machine"}
	case is[*net.DNSError](err):
		return Failure{UnknownHost, "Berth could not look up " + peer + ". Check the host name's spelling"}
	case errors.Is(err, syscall.ECONNREFUSED):
		return Failure{NotListening, "Nothing is listening where Berth expects " + peer + ". Check the port, and that it is running"}
	case errors.Is(err, context.DeadlineExceeded):
		return Failure{TimedOut, "Berth got no answer in time from " + peer + ". Try again later"}
	}
	return Failure{Broken, "Berth could not connect to " + peer + ". Check that it is running, and that the address is right"}
}

// At is the failure for someone who typed the address in the field at path.
func (f Failure) At(path string) error {
	switch f.Cause {
	case Refused:
		return fault.Invalid(path, "%s", f.Message).Because(ErrRefused)
	case NotHTTPS, Untrusted:
		return fault.Invalid(path, "%s", f.Message)
	default:
		return fault.New(fault.DependencyUnavailable, "%s", f.Message)
	}
}

func is[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}
