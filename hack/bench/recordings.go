package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridges/replay/recording"
)

// recordedDeltas gives what real agents said within their turns, with ## in each item's id for the
// puppet to number.
func (r *rig) recordedDeltas() (deltas []string) {
	files := slices.Concat(must(filepath.Glob(r.Root+"/../shared/recordings/*/bridge.ndjson")), must(filepath.Glob(r.Root+"/cli/testdata/*/bridge.ndjson")))
	for i, file := range files {
		for _, segment := range must(recording.Load(file)).Segments {
			for _, line := range segment.Lines {
				for _, delta := range line.Deltas {
					if family, _, _ := strings.Cut(delta.Kind, "."); !slices.Contains([]string{"session", "thread", "turn", "input"}, family) {
						var fields map[string]json.RawMessage
						check(json.Unmarshal(delta.JSON, &fields))
						delete(fields, "providerTurnId")
						deltas = append(deltas, strings.ReplaceAll(string(must(json.Marshal(fields))), `"providerItemId":"`, fmt.Sprintf(`"providerItemId":"%d-##-`, i)))
					}
				}
			}
		}
	}
	return deltas
}

// recordedTraffic has threads repeat the recordings: at a model's pace for the store's size, and then at once.
func recordedTraffic(r *rig) {
	const threads, paced, flooded = 100, 8, 50
	deltas, file := r.recordedDeltas(), filepath.Join(r.Dir, "deltas.ndjson")
	check(os.WriteFile(file, []byte(strings.Join(deltas, "\n")), 0o600))
	limit := r.insertRate(500, 1)
	r.provider("puppet", 4, 25)

	before := r.storeSize()
	r.threads("paced", threads, "puppet", fmt.Sprint("play ", paced, " 20 ", file), v1alpha1.PhaseIdle)
	r.releaseSessions("paced", threads)
	r.reportSize("Store size of the recordings at 50 deltas/s", r.storeSize()-before, threads*paced, deltas...)

	rate := float64(threads*flooded*len(deltas)) / r.flood("t", threads, fmt.Sprint("play ", flooded, " 0 ", file)).Seconds()
	r.report(result{work: "Deltas of the recordings, 100 threads, SQLite", ours: perSecond(rate), beside: perSecond(limit) + ": the store alone, 500 rows a commit", ratio: rate / limit})
}

// releaseSessions has the store drop the assembler's checkpoints, which last only as long as a session.
func (r *rig) releaseSessions(prefix string, threads int) {
	defer each(threads, func(i int) error {
		return r.Client.Patch(r.ctx, r.thread(fmt.Sprint(prefix, i), "", ""), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"suspend":true}}`)))
	})()
	r.await(threads, func(thread *v1alpha1.Thread) bool {
		return slices.ContainsFunc(thread.Status.RecentEvents, func(e v1alpha1.RecentEvent) bool { return e.Summary == event.SessionReleased })
	})
}
