package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth/internal/compute"
	"berth/internal/compute/logs"
	"berth/internal/fault"
	"berth/internal/redact"
)

const (
	// A Pod's log goes with it, so its end is kept in the Agent's Secret, under logKey.
	logKey       = "log"
	maxKeptBytes = 64 << 10
	keepTimeout  = 5 * time.Second
	// A reader who falls further behind than maxBacklog lines misses the older ones.
	maxBacklog    = 5000
	maxFetchBytes = 8 << 20
)

// line is one line of a container's output.
type line struct {
	Container string `json:"container"`
	At        int64  `json:"at"`
	Text      string `json:"text"`
}

// cursor has the time of the last line read from each container.
type cursor map[string]int64

func parseCursor(text string) cursor {
	c := cursor{}
	values, _ := url.ParseQuery(text) // What is not a cursor means the latest lines.
	for container := range values {
		if at, err := strconv.ParseInt(values.Get(container), 10, 64); err == nil {
			c[container] = at
		}
	}
	return c
}

// fromStart is in every cursor, so that one which follows no line is not empty.
const fromStart = "-"

func (c cursor) String() string {
	values := url.Values{fromStart: {"0"}}
	for container, at := range c {
		values.Set(container, strconv.FormatInt(at, 10))
	}
	return values.Encode()
}

// Logs implements [compute.Driver].
func (d *Driver) Logs(ctx context.Context, agentID, after string) (page compute.LogPage, err error) {
	read := parseCursor(after)
	var lines []line
	err = d.ask(ctx, agentID, func() error {
		stored, err := findAs[*corev1.Secret](ctx, d.api, secretOf(agentID))
		if stored == nil {
			return unlessForeign(err)
		}
		lines, err = d.gather(ctx, agentID, stored.Data[logKey], read)
		return err
	})
	if err != nil {
		return page, err
	}
	passed := min(len(lines), logs.MaxPageLines)
	shown := lines[:passed]
	if len(read) == 0 {
		passed, shown = len(lines), lines[len(lines)-passed:]
	}
	for _, l := range lines[:passed] {
		read[l.Container] = l.At
	}
	for _, l := range shown {
		page.Lines = append(page.Lines, l.Text)
	}
	page.Cursor = read.String()
	return page, nil
}

// gather returns what was kept and what the Pod has, after read and in order.
func (d *Driver) gather(ctx context.Context, agentID string, kept []byte, read cursor) (lines []line, err error) {
	_ = json.Unmarshal(kept, &lines) // Nothing was kept, then.
	if pod := d.snapshot(agentID).pod; pod != nil {
		for _, container := range pod.Status.ContainerStatuses {
			for _, options := range logsOf(container, read) {
				fetched, failure := d.fetch(ctx, agentID, options)
				lines, err = append(lines, fetched...), cmp.Or(err, failure)
			}
		}
	}
	lines = slices.DeleteFunc(lines, func(l line) bool { return l.At <= read[l.Container] })
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.At, b.At) })
	return slices.Compact(lines), err
}

// logsOf asks for a container's last run as well, if that can hold something new.
func logsOf(container corev1.ContainerStatus, read cursor) (requests []corev1.PodLogOptions) {
	ended := container.LastTerminationState.Terminated
	if container.Name == toolsContainer || container.State.Waiting != nil && ended == nil {
		return nil
	}
	options := corev1.PodLogOptions{Container: container.Name, Timestamps: true, TailLines: new(int64(logs.MaxPageLines)), LimitBytes: new(int64(maxFetchBytes))}
	since := time.Unix(0, read[container.Name])
	if len(read) > 0 {
		options.TailLines, options.SinceTime = new(int64(maxBacklog)), &metav1.Time{Time: since}
	}
	// The API's times are cut to seconds.
	if ended != nil && since.Before(ended.FinishedAt.Add(time.Second)) {
		previous := options
		previous.Previous = true
		requests = append(requests, previous)
	}
	return append(requests, options)
}

func (d *Driver) fetch(ctx context.Context, agentID string, options corev1.PodLogOptions) (lines []line, err error) {
	result := d.api.request("GET", podOf(agentID)).SubResource("log").VersionedParams(&options, d.api.parameters).Timeout(requestTimeout).Do(ctx)
	stamped, _ := result.Raw() // Error says more.
	if err := result.Error(); apierrors.IsNotFound(err) || apierrors.IsBadRequest(err) {
		return nil, nil // The container has come or gone since the view saw it.
	} else if err != nil {
		// It is most likely the node that did not answer, which is no outage of the cluster.
		return nil, fault.New(fault.DependencyUnavailable, "Berth cannot get the Agent's log from its node. Try again in a moment").Because(err)
	}
	for each := range bytes.Lines(stamped) {
		stamp, text, _ := bytes.Cut(each, []byte(" "))
		at, err := time.Parse(time.RFC3339Nano, string(stamp))
		if err != nil {
			continue
		}
		// An Agent can write to the container's output past the process that cleans it.
		var clean strings.Builder
		if err := logs.Copy(&clean, bytes.NewReader(text), redact.New()); err != nil {
			return nil, err
		}
		lines = append(lines, line{options.Container, at.UnixNano(), strings.TrimSuffix(clean.String(), "\n")})
	}
	return lines, nil
}

// logToKeep does its best, since a node that has gone must not keep an Agent from stopping.
func (d *Driver) logToKeep(ctx context.Context, agentID string, kept []byte) []byte {
	ctx, cancel := context.WithTimeout(ctx, keepTimeout)
	defer cancel()
	lines, err := d.gather(ctx, agentID, kept, nil)
	if err != nil {
		d.options.Logger.WarnContext(ctx, "the end of a log was not kept", "agent", agentID, "error", err)
	}
	first := len(lines)
	for size := 0; first > 0 && len(lines)-first < logs.MaxPageLines; first-- {
		if size += len(lines[first-1].Text); size > maxKeptBytes {
			break
		}
	}
	encoded, _ := json.Marshal(lines[first:]) // Text and numbers always encode.
	return encoded
}
