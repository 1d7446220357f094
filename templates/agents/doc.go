// Package agents holds the Agent list and each Agent's pages.
package agents
