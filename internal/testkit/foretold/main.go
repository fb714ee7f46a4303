// Command foretold reads the JSON of a plan, for ci/plan. It prints the plan's verdict
// and summary, and then a line for each task that is to go, to come or to wait.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/dryrun"
)

func main() {
	var plan dryrun.Plan
	if err := json.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		log.Fatal(err)
	}
	each := func(tasks int, service, what string) { fmt.Print(strings.Repeat(service+" "+what+"\n", tasks)) }
	fmt.Printf("%s: %s\n", plan.Verdict, plan.Summary)
	for _, c := range plan.Changes {
		each(c.Tasks.Stopped+c.Tasks.Replaced+c.Tasks.Moved, c.Name, "goes")
		each(c.Tasks.Started+c.Tasks.Replaced+c.Tasks.Moved, c.Name, "comes")
	}
	for _, t := range plan.Troubles {
		each(len(t.Tasks), t.Name, "waits")
	}
	if plan.CommandStatus != 0 {
		fmt.Println("command fails")
	}
}
