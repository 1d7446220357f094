// Package packaging holds the files that Berth is installed with, so that tests
// can use the very ones that ship.
package packaging

import "embed"

// Kubernetes has the manifests, in the directory "kubernetes".
//
//go:embed kubernetes
var Kubernetes embed.FS
