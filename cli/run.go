package cli

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/cluster"
	bobbin "bobbin.dev/bobbin/client"
)

func (a *app) newRunCommand() *cobra.Command {
	var thread threadFlags
	var prompt promptFlags
	var wait waitFlags
	cmd := &cobra.Command{
		Use:   "run NAME [PROMPT]",
		Short: "Start a thread, follow it, and exit with the turn's result",
		Long: `Creates the Thread NAME and follows its turn. A NAME that ends in "-" gets a
random ending. The prompt comes from the arguments, --file or standard input.

If the Thread exists, the same command attaches to it again and runs nothing
twice. Leaving does not stop the agent; "interrupt" does.

The exit code is 0 if the turn completed, 3 if it failed, 4 if it was stopped or
cannot start, and 5 at --timeout.`,
		Example: `  kubectl bobbin run fix-flake "Find why TestSync is flaky" --git https://git.example.com/shop.git
  git diff main | kubectl bobbin run review- --unattended -o json | jq -r .answer`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: a.firstName("Thread"),
		RunE: a.run(func(cmd *cobra.Command, c *cluster.Cluster, args []string) error {
			wanted, err := thread.build(c.Namespace, threadName(args[0]))
			if err != nil {
				return err
			}
			entry, err := prompt.entry(cmd, args[1:])
			if err != nil {
				return err
			}
			started, turn, err := startOrAttach(cmd.Context(), c, wanted, entry)
			if err != nil {
				return err
			}
			if started == wanted {
				notef(cmd, "thread/%s created", started.Name)
			} else {
				notef(cmd, "thread/%s exists; attaching to its turn %s", started.Name, turn)
			}
			return wait.finish(cmd, c, started, turn, 0)
		}),
	}
	thread.bind(a, cmd)
	prompt.bind(cmd)
	wait.bind(cmd, true)
	return cmd
}

func startOrAttach(ctx context.Context, c *cluster.Cluster, wanted *v1alpha1.Thread, entry *bobbin.Entry) (*v1alpha1.Thread, string, error) {
	if wanted.Name != "" {
		if existing, err := c.Thread(ctx, c.Key(wanted.Name)); err == nil {
			turn, err := attachable(existing, wanted, entry)
			return existing, turn, err
		} else if !apierrors.IsNotFound(err) {
			return nil, "", err
		}
	}
	if entry == nil {
		return nil, "", exitf(ExitUsage, "a new Thread needs a prompt: as an argument, with --file, or on standard input")
	}
	err := c.Start(ctx, wanted, entry)
	if apierrors.IsAlreadyExists(err) {
		return startOrAttach(ctx, c, wanted.DeepCopy(), entry)
	}
	return wanted, bobbin.FirstTurn, err
}

// attachable finds the turn that the same command made, so that another task's result never passes for its own.
func attachable(existing, wanted *v1alpha1.Thread, entry *bobbin.Entry) (string, error) {
	provider, git := wanted.Spec.ProviderRef.Name, wanted.Spec.Workspace.Git
	switch {
	case !existing.DeletionTimestamp.IsZero():
		return "", fmt.Errorf("the Thread %s is being deleted", existing.Name)
	case provider != "" && provider != existing.Spec.ProviderRef.Name, git != nil && !reflect.DeepEqual(git, existing.Spec.Workspace.Git):
		return "", fmt.Errorf("the Thread %s exists with another provider, repository or ref; choose another name", existing.Name)
	}
	for _, turn := range slices.Backward(bobbin.Entries(existing)) {
		isPrompt := turn.Action == "" || turn.Action == v1alpha1.ActionPrompt
		if isPrompt && (entry == nil || entry.Made(turn)) {
			return turn.Name, nil
		}
	}
	return "", fmt.Errorf(`the Thread %s exists, without that prompt; "send" adds a turn to it`, existing.Name)
}
