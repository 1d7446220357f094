package soak

import (
	"flag"
	"testing"
)

var (
	seed       = flag.Uint64("seed", 1, "decides the operations and the faults")
	faultCount = flag.Int("faults", 14, "how many faults to inject; the default is one pass through every kind")
	clients    = flag.Int("clients", 6, "how many clients work at once")
)

func TestMain(m *testing.M) { Main(m) }

func TestFaultsBreakNoPromise(t *testing.T) {
	t.Log(Run(t, Options{Seed: *seed, Faults: *faultCount, Clients: *clients}))
}
