package ui

import (
	"strings"

	"berth/internal/fault"
)

// Problem is one reason for a refusal.
type Problem struct {
	// Field is the ID of the input at fault; empty if the user cannot fix it there.
	Field   string
	Message string
}

// Problems is everything wrong with one form.
type Problems []Problem

// ProblemsOf places each of err's problems at the input that its path names.
func ProblemsOf(err error) Problems {
	if err == nil {
		return nil
	}
	var problems Problems
	for _, detail := range fault.From(err).Problems() {
		problems = append(problems, Problem{strings.TrimPrefix(detail.Path, "/"), detail.Message})
	}
	return problems
}

// At returns the messages for one input.
func (p Problems) At(field string) []string {
	var messages []string
	for _, problem := range p {
		if problem.Field == field {
			messages = append(messages, problem.Message)
		}
	}
	return messages
}
