package api

import (
	"context"
	"net/http"

	"berth/internal/access"
	"berth/internal/provisioning"
)

type jobRequest struct {
	NamespaceParam
	WorkID string `path:"workId"`
}

// provisioningJob is a job with the path at which to follow it.
type provisioningJob struct {
	provisioning.Job
	URL string `json:"url"`
}

type provisioningStarted struct {
	Provisioning provisioningJob `json:"provisioning"`
}

func (s *server) provisioningRoutes() {
	withURL := func(namespaceID string, job provisioning.Job) provisioningJob {
		return provisioningJob{job, s.prefix + "/namespaces/" + namespaceID + "/agents/provision/" + job.ID}
	}

	create(s, route{pattern: "POST " + agentsPath + "/provision", id: "provisionAgent", summary: "Create an Agent and deploy it, or leave nothing", status: http.StatusAccepted},
		func(ctx context.Context, actor access.Actor, in *createRequest[provisioning.Request]) (provisioningStarted, error) {
			job, err := s.Provisionings.Start(ctx, actor, in.NamespaceID, in.Body)
			return provisioningStarted{withURL(in.NamespaceID, job)}, err
		})

	one(s, route{pattern: "GET " + agentsPath + "/provision/{workId}", id: "getProvisioning", summary: "Follow a provisioning job"},
		func(ctx context.Context, actor access.Actor, in *jobRequest) (provisioningJob, error) {
			job, err := s.Provisionings.Get(ctx, actor, in.NamespaceID, in.WorkID)
			return withURL(in.NamespaceID, job), err
		})
}
