package harnesstest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"
)

// What the stand-in prints.
const (
	StartedLine  = "stand-in started"
	StoppingLine = "stand-in received SIGTERM"
	CrashLine    = "stand-in crashed on request"
)

// How the stand-in exits when it is told to fail.
const (
	StartFailureStatus = 78
	CrashStatus        = 70
)

// The first argument of a test binary that is not to run tests. The second is
// the settings file, which also names the Agent for [Processes].
const (
	runtimeRole = "stand-in-runtime"
	spawnerRole = "stand-in-spawner"
	childRole   = "stand-in-child"
)

const (
	settingsFile     = "stand-in.json"
	tokenVariable    = "STAND_IN_TOKEN"
	modelKeyVariable = "STAND_IN_MODEL_KEY"
	readyPath        = "/ready"
	turnPath         = "/turn"
)

// childLifetime keeps a failed test from leaving a stubborn child for ever.
const childLifetime = 15 * time.Minute

type settings struct {
	Port     int
	Behavior Behavior
}

// RunIfStandIn never returns in a test binary that was started as a stand-in,
// and does nothing in any other. Call it first in TestMain.
func RunIfStandIn() {
	if len(os.Args) != 3 {
		return
	}
	var err error
	switch role, settingsPath := os.Args[1], os.Args[2]; role {
	case runtimeRole:
		err = serve(settingsPath)
	case spawnerRole:
		err = spawnChild()
	case childRole:
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		os.Stdout.Close() // Tells the spawner that the signals are ignored.
		time.Sleep(childLifetime)
	default:
		return
	}
	if err != nil {
		exit(1, err.Error())
	}
	os.Exit(0)
}

func serve(settingsPath string) error {
	file, err := os.ReadFile(settingsPath)
	if err != nil {
		return err
	}
	var given settings
	if err := json.Unmarshal(file, &given); err != nil {
		return err
	}
	behavior := given.Behavior
	if behavior.ExitAtStart != "" {
		exit(StartFailureStatus, behavior.ExitAtStart)
	}
	if behavior.StubbornChild {
		if err := selfAs(spawnerRole).Run(); err != nil {
			return err
		}
	}
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	go func() {
		for range terminated {
			fmt.Println(StoppingLine)
			if !behavior.IgnoreSIGTERM {
				os.Exit(0)
			}
		}
	}()

	routes := http.NewServeMux()
	routes.HandleFunc("POST "+turnPath, answerTurn)
	routes.HandleFunc("GET "+readyPath, func(w http.ResponseWriter, _ *http.Request) {
		if behavior.NeverReady {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	fmt.Println(StartedLine)
	return http.ListenAndServe("127.0.0.1:"+strconv.Itoa(given.Port), routes)
}

// spawnChild is the middle of a daemon's double fork: once it exits, neither
// parent nor session ties the child to the runtime.
func spawnChild() error {
	child := selfAs(childRole)
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	settled, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, settled)
	return err
}

func selfAs(role string) *exec.Cmd {
	return exec.CommandContext(context.Background(), os.Args[0], role, os.Args[2])
}

func exit(status int, lastLine string) {
	fmt.Fprintln(os.Stderr, lastLine)
	os.Exit(status)
}
