package server

import (
	"net/http"

	"github.com/swarmspec/swarmspec/internal/scenario"
)

// takeSteps reads every line before it takes the first. Steps before one that fails stay taken.
func (c *call) takeSteps() error {
	steps, lines, err := scenario.ParseSteps(c.body)
	if err != nil {
		return badRequest("line %d: %v", err.Line, err.Cause)
	}
	for i, step := range steps {
		if err := c.sim.Take(step); err != nil {
			return badRequest("line %d: %v", lines[i], err)
		}
	}
	return reply(c, http.StatusOK, struct{ Steps int }{len(steps)})
}
