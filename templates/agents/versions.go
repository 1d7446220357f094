package agents

import (
	"cmp"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/deployment"
	"berth/templates/ui"
)

// VersionsView is a page of an Agent's versions, and two that are compared.
type VersionsView struct {
	Settings
	Listing  ui.Listing
	Items    []deployment.Version
	From, To deployment.Version
}

// LatestChange returns the IDs to compare until others are chosen.
func (v VersionsView) LatestChange() (from, to string) {
	switch len(v.Items) {
	case 0:
		return SavedRevision, SavedRevision
	case 1:
		return v.Items[0].ID, SavedRevision
	}
	return v.Items[1].ID, v.Items[0].ID
}

// choices include the two being compared, so that a choice lasts from page to page.
func (v VersionsView) choices() []ui.Option {
	versions := append([]deployment.Version{v.From, v.To}, v.Items...)
	slices.SortFunc(versions, func(a, b deployment.Version) int { return cmp.Compare(b.Number, a.Number) })
	options := []ui.Option{{Value: SavedRevision, Label: savedLabel}}
	for _, version := range versions {
		if option := (ui.Option{Value: version.ID, Label: versionName(version)}); !slices.Contains(options, option) {
			options = append(options, option)
		}
	}
	return options
}

func (v VersionsView) mayRollBackTo(version deployment.Version) bool {
	return v.MayDeploy && version.Status == deployment.Succeeded && version.ID != v.Active.ID && v.Agent.PendingRevisionID == ""
}

func (s Settings) outcomeOf(version deployment.Version) (ui.Tone, string) {
	switch {
	case version.ID == s.Active.ID:
		return ui.Good, "Active"
	case version.Canceled:
		return ui.Neutral, "Stopped early"
	case version.Status == deployment.Failed:
		return ui.Bad, "Failed"
	case version.Status == deployment.Succeeded:
		return ui.Neutral, "Replaced"
	}
	return ui.Busy, "Deploying"
}

// aftermathOf says what runs now that a deploy has failed, while nothing has been deployed since.
func (s Settings) aftermathOf(failed deployment.Version) string {
	lastGood := "its last good version, " + strings.ToLower(versionName(s.Active)) + "."
	switch a := s.Agent; {
	case a.NeverDeployed():
		return "Nothing was left running."
	case a.PendingRevisionID != "" || a.DesiredState != agent.ShouldRun || failed.Number < s.Active.Number:
		return ""
	case a.Runtime.Status == agent.Deploying:
		return "The Agent is going back to " + lastGood
	case a.Runtime.Status == agent.Failed:
		return "Berth could not keep the Agent on " + lastGood
	}
	return "The Agent went back to " + lastGood
}
