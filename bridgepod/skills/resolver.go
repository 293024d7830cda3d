package skills

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/worker"
	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

const (
	resolveLimit = 10 * time.Second
	answerLife   = 10 * time.Second
)

// Resolver asks an artifact for the roots that only the pod knows.
type Resolver struct {
	Worker     *worker.Worker
	ProviderID string
	// Mask hides secrets in what is logged.
	Mask func(string) string

	answers, warned sync.Map
}

// Roots asks the artifact for a workspace's roots, and returns the valid ones. It returns none if the call
// fails.
func (r *Resolver) Roots(ctx context.Context, workspace string) hostentry.Roots {
	if roots, cached := r.answers.Load(workspace); cached {
		return roots.(hostentry.Roots)
	}
	limited, cancel := context.WithTimeout(ctx, resolveLimit)
	defer cancel()
	var answer struct {
		Skills   []jsontext.Value `json:"skills"`
		Commands []jsontext.Value `json:"commands"`
	}
	raw, err := r.Worker.Call(limited, hostentry.MethodResolveRoots, hostentry.ResolveParams{ProviderID: r.ProviderID, Cwd: workspace})
	if err == nil {
		err = protocol.Unmarshal(raw, &answer)
	}
	var roots hostentry.Roots
	if err != nil {
		r.warn("no native roots were resolved: " + err.Error())
	} else {
		roots.Skills = r.filter(answer.Skills, hostentry.ShapeSkills, hostentry.ShapeSkill, hostentry.ShapeSkillFile)
		roots.Commands = r.filter(answer.Commands, hostentry.ShapeCommands, hostentry.ShapeCommandFile)
	}
	if ctx.Err() == nil {
		r.answers.Store(workspace, roots)
		time.AfterFunc(answerLife, func() { r.answers.Delete(workspace) })
	}
	return roots
}

// filter judges each root by itself. The first shape is the side's name and its default.
func (r *Resolver) filter(side []jsontext.Value, shapes ...hostentry.Shape) (roots []hostentry.Root) {
	for _, raw := range side {
		if len(roots) == hostentry.MaxRoots {
			r.warn("there are too many resolved roots of " + string(shapes[0]) + ", so the last were dropped")
			break
		}
		var root hostentry.Root
		err := protocol.Unmarshal(raw, &root)
		root.Shape = cmp.Or(root.Shape, shapes[0])
		if err == nil {
			err = root.Check(shapes...)
		}
		if err != nil {
			r.warn("dropped the resolved root of " + string(shapes[0]) + " " + root.Path + ": " + err.Error())
			continue
		}
		roots = append(roots, root)
	}
	return roots
}

func (r *Resolver) warn(message string) {
	if _, repeated := r.warned.LoadOrStore(message, true); !repeated {
		slog.Warn(r.Mask(message))
	}
}
