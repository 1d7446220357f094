package ui

import (
	"iter"
	"slices"
	"strings"

	"berth/internal/fault"
)

// Problem is one reason for a refusal.
type Problem struct {
	// Field is the ID of the input at fault; empty if the user cannot fix it there.
	Field   string
	Message string
	Code    fault.Code
}

// Messages is a list with a message on each line. Unlike a slice it lets a [Field] be an argument of a [Memo].
type Messages string

// And returns the list with one more message.
func (m Messages) And(message string) Messages {
	if m != "" {
		m += "\n"
	}
	return m + Messages(strings.ReplaceAll(message, "\n", " "))
}

// All yields each message.
func (m Messages) All() iter.Seq[string] {
	return strings.FieldsFuncSeq(string(m), func(r rune) bool { return r == '\n' })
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
		problems = append(problems, Problem{strings.TrimPrefix(detail.Path, "/"), detail.Message, detail.Code})
	}
	return problems
}

// At returns the messages for one input.
func (p Problems) At(field string) (messages Messages) {
	for _, problem := range p {
		if problem.Field == field {
			messages = messages.And(problem.Message)
		}
	}
	return messages
}

// NeedHelp reports whether any problem is Berth's own, for an administrator to look up.
func (p Problems) NeedHelp() bool {
	return slices.ContainsFunc(p, func(problem Problem) bool { return problem.Code == fault.Internal })
}
