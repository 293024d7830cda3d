package cli

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"bobbin.dev/bobbin/api/v1alpha1"
	"bobbin.dev/bobbin/cli/cluster"
)

// threadFlags describe a new Thread.
type threadFlags struct {
	thread v1alpha1.Thread
	git    v1alpha1.GitSource
	push   v1alpha1.Push
}

func (f *threadFlags) bind(a *app, cmd *cobra.Command) {
	flags, spec := cmd.Flags(), &f.thread.Spec
	flags.StringVarP(&spec.ProviderRef.Name, "provider", "p", "", "The Provider, unless the namespace has a default or only one")
	flags.StringVar((*string)(&spec.PermissionMode), "mode", "", "What the agent may do without asking: accept-edits (the default), auto or full")
	flags.BoolVar(&spec.Unattended, "unattended", false, "Deny what the mode does not allow, and ask nobody")
	flags.StringVar(&f.git.URL, "git", "", "Clone this repository into the workspace")
	flags.StringVar(&f.git.Ref, "ref", "", "The branch, tag or commit to clone")
	flags.StringVar(&f.push.Branch, "push", "", "Commit the work after each turn, and push it to this branch")
	flags.StringVar(&spec.Title, "title", "", "A title for people")
	flags.StringVar(&spec.Instructions, "instructions", "", "Text for the agent's system prompt")
	flags.StringToStringVar(&spec.EnvVars, "env", nil, "Set a variable that the Provider offers, as NAME=VALUE")
	flags.StringToStringVarP(&f.thread.Labels, "labels", "l", nil, "Label the Thread, as KEY=VALUE")
	flags.Int64Var(&spec.Budget.Tokens, "max-tokens", 0, "The most tokens that the thread may use")
	flags.StringVar((*string)(&spec.Budget.Time), "max-time", "", "The longest that its turns may run in all, such as 30m")
	bindChoices(cmd, &spec.Choices)
	completeFlag(cmd, "provider", a.names("Provider"))
	completeFlag(cmd, "mode", cobra.FixedCompletions([]string{"accept-edits", "auto", "full"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *threadFlags) build(namespace, name string) (*v1alpha1.Thread, error) {
	thread := f.thread.DeepCopy()
	if f.git.URL != "" {
		thread.Spec.Workspace.Git = &f.git
	} else if f.git.Ref != "" {
		return nil, exitf(ExitUsage, "--ref needs --git")
	}
	if f.push.Branch != "" {
		thread.Spec.Workspace.Push = &f.push
	}
	return thread, nameThread(thread, namespace, name)
}

// nameThread takes a name that ends in "-" as the start of a generated one.
func nameThread(thread *v1alpha1.Thread, namespace, name string) error {
	if thread.Namespace, thread.Name = namespace, name; strings.HasSuffix(name, "-") {
		thread.GenerateName, thread.Name = name, ""
	}
	if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(name, "-"))) > 0 {
		return exitf(ExitUsage, "%.60q cannot name a Thread; use lower-case letters, digits and dashes, and put the prompt after the name", name)
	}
	return nil
}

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

func startOrAttach(ctx context.Context, c *cluster.Cluster, wanted *v1alpha1.Thread, entry *cluster.Entry) (*v1alpha1.Thread, string, error) {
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
	return wanted, cluster.FirstTurn, err
}

// attachable finds the turn that the same command made, so that another task's result never passes for its own.
func attachable(existing, wanted *v1alpha1.Thread, entry *cluster.Entry) (string, error) {
	provider, git := wanted.Spec.ProviderRef.Name, wanted.Spec.Workspace.Git
	switch {
	case !existing.DeletionTimestamp.IsZero():
		return "", fmt.Errorf("the Thread %s is being deleted", existing.Name)
	case provider != "" && provider != existing.Spec.ProviderRef.Name, git != nil && !reflect.DeepEqual(git, existing.Spec.Workspace.Git):
		return "", fmt.Errorf("the Thread %s exists with another provider, repository or ref; choose another name", existing.Name)
	}
	for _, turn := range slices.Backward(cluster.Entries(existing)) {
		isPrompt := turn.Action == "" || turn.Action == v1alpha1.ActionPrompt
		if isPrompt && (entry == nil || entry.Made(turn)) {
			return turn.Name, nil
		}
	}
	return "", fmt.Errorf(`the Thread %s exists, without that prompt; "send" adds a turn to it`, existing.Name)
}
