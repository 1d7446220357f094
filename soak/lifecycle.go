package soak

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// The operations that make an Agent, run it and remove it.

// plan is a new Agent.
type plan struct {
	name, file    string
	values        json.RawMessage
	configuration object
	options       object
}

func (c *client) plan() plan {
	p := plan{name: c.fresh("Agent"), file: c.fresh("Soul") + "\n", values: c.freshValues()}
	p.configuration = object{"kind": "agent", "values": p.values, "secretBindings": object{"BOUND": object{"source": c.bound.Ref}}}
	p.options = object{
		"name":                  p.name,
		"initialWorkspaceFiles": object{workspaceFile: p.file},
		"harnessAuth":           object{"method": "api_key", "source": c.modelSecret.Ref},
	}
	if c.dice.IntN(3) == 0 {
		p.options["harnessAuth"] = object{"method": "credential_source", "sourceId": c.sourceID}
	}
	if c.dice.IntN(4) > 0 {
		p.options["repositoryAccess"] = object{"repositories": []object{{"repositoryRef": repositoryRef}}}
	}
	return p
}

func (p plan) with(fields object) object {
	maps.Copy(fields, p.options)
	return fields
}

func (c *client) freshValues() json.RawMessage {
	return fmt.Appendf(nil, `{"agents":{"defaults":{"model":"openai/%s"}}}`, c.fresh("model"))
}

// adopt opens the ledger of an Agent that Berth has acknowledged.
func (c *client) adopt(agentID string, p plan, desired string) {
	c.agentID = agentID
	c.ledger = ledger{factPlace: {listed}, factName: {p.name}, factValues: {string(p.values)}, factFile: {p.file}, factDesired: {desired}}
}

// create relies on idempotency keys: a repeat that made a twin would leave an orphan.
func (c *client) create() error {
	p := c.plan()
	return c.persist(func() error {
		var config, created resource
		err := c.send(request{"POST", c.namespace + "/configurations", p.name + " settings", p.configuration}, &config)
		if err != nil {
			return err
		}
		if err = c.send(request{"POST", c.namespace + "/agents", p.name, p.with(object{"configurationId": config.ID})}, &created); err == nil {
			c.adopt(created.ID, p, stopped)
		}
		return err
	})
}

func (c *client) provision() error {
	p := c.plan()
	var accepted struct{ Provisioning progress }
	return c.persist(func() error {
		if accepted.Provisioning.WorkID == "" {
			if err := c.call("POST", "/agents/provision", p.with(object{"requestId": p.name, "configuration": p.configuration}), &accepted); err != nil {
				return err
			}
		}
		job, err := follow(c.site, "/agents/provision/"+accepted.Provisioning.WorkID, progress.isOver)
		switch {
		case err != nil:
			return err
		case job.Status == "succeeded":
			c.adopt(job.AgentID, p, running)
		case !c.fault.excusesFailure:
			c.notice(lostWrite, "provisioning %s failed for no reason: %s", p.name, job.Error.Message)
		case job.AgentID != "":
			// Berth admits that it could not undo everything.
			c.adopt(job.AgentID, p, stopped)
			return c.delete()
		}
		return nil
	})
}

// deploy waits for half of its versions, so that the rest meet the next operation.
func (c *client) deploy() error {
	outcomes, desired := []string{"succeeded", "canceled"}, []string{running}
	if c.fault.excusesFailure {
		outcomes, desired = append(outcomes, "failed"), append(desired, stopped)
	}
	check := c.witness()
	var version progress
	if err := c.ledger.record(c.call("POST", c.path()+"/deploy", nil, &version), factDesired, desired...); err != nil {
		return err
	}
	c.ledger[factVersion+version.ID] = outcomes
	if c.dice.IntN(2) == 0 {
		return nil
	}
	version, err := follow(c.site, c.path()+"/deployments/"+version.ID, progress.isOver)
	if version.Status == "succeeded" {
		c.ledger[factVersion+version.ID], c.ledger[factDesired] = []string{"succeeded"}, []string{running}
		check("its deploy succeeded", func(m machine) bool { return m.of(c.agentID).runtimes == 1 })
	}
	return err
}

func (c *client) stop() error {
	return c.ledger.record(c.call("POST", c.path()+"/stop", nil, nil), factDesired, stopped)
}

func (c *client) delete() error {
	isAccepted := false
	return c.persist(func() error {
		if !isAccepted {
			// A 404 answers a repeat of a request that did arrive.
			if err := c.call("DELETE", c.path()+"?force=true", nil, nil); err != nil && !hasStatus(err, http.StatusNotFound) {
				return err
			}
			isAccepted = true
		}
		check := c.witness()
		deletion, err := follow(c.site, c.path()+"/deletion-status", func(d stateful) bool { return d.State == "deleted" || d.State == "failed" })
		if err != nil {
			return err
		}
		if deletion.State == "failed" {
			isAccepted = false
			return c.blocked("deletion")
		}
		c.ledger[factPlace], c.ledger[factDesired] = []string{trashed}, []string{stopped}
		check("it is deleted", c.isGone)
		return nil
	})
}

func (c *client) isGone(seen machine) bool {
	left := seen.of(c.agentID)
	return len(left.processes) == 0 && !left.hasDirectory
}

// blocked notes that Berth asks for something to be tried again, as only a full disk may make it.
func (c *client) blocked(what string) error {
	if c.report.Repairs.add("retry a " + what); !c.fault.fillsDisk {
		c.notice(stuck, "the %s of %s is blocked for no reason", what, c.agentID)
	}
	return fmt.Errorf("the %s is blocked", what)
}

func (c *client) restore() error {
	return c.ledger.record(c.call("POST", "/trash/"+c.agentID+"/restore", nil, nil), factPlace, listed)
}

func (c *client) purge() error {
	err := c.ledger.record(c.call("DELETE", "/trash/"+c.agentID, nil, nil), factPlace, absent)
	if err == nil {
		c.agentID = "" // Whatever stays of it is now an orphan.
	}
	return err
}
