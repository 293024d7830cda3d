package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/cli/term"
	"bobbin.dev/bobbin/conformance"
	"bobbin.dev/bobbin/protocol"
)

type conformanceFlags struct {
	conformance.Config
	output                                          output
	providerOptions, mode, holdPrompt, noWorkPrompt string
	envVars                                         []string
	verbose                                         bool
}

func newConformanceCommand() *cobra.Command {
	var f conformanceFlags
	cmd := &cobra.Command{
		Use:   "conformance [flags] -- COMMAND...",
		Short: "Check a bridge against the protocol's rules",
		Long: `Runs a bridge on this machine, with your environment and an empty workspace, and
plays the runtime to it. It prints each rule as passed, broken or not applicable,
and fails if any is broken. It needs no cluster.`,
		Example: `  kubectl bobbin conformance -- ./my-bridge
  kubectl bobbin conformance --node --plugin-id acme --icon rocket -- dist/host.js`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&f.Node, "node", false, "COMMAND is a JavaScript module, such as a bb plugin's dist/host.js")
	flags.DurationVar(&f.Wait, "wait", conformance.DefaultWait, "The limit of each wait for the bridge")
	flags.StringVar(&f.providerOptions, "provider-options", "{}", "The providerOptions, as a JSON object")
	flags.StringVar(&f.Options.Model, "model", "", "The model of every session")
	flags.StringArrayVar(&f.envVars, "env", nil, "NAME=VALUE for the sessions' envVars; repeat it for more")
	flags.StringVar(&f.mode, "permission-mode", protocol.PermissionAcceptEdits, "One of accept-edits, auto, full")
	flags.BoolVar(&f.Approve, "approve", false, "Allow what the bridge asks approval for, which is otherwise denied")
	flags.StringVar(&f.Prompt, "prompt", conformance.DefaultPrompt, "A prompt that makes a short turn")
	flags.StringVar(&f.holdPrompt, "hold-prompt", "", "A prompt that keeps a turn open until it is interrupted")
	flags.StringVar(&f.noWorkPrompt, "no-work-prompt", "", "A prompt, which may be empty, that gives the agent nothing to do")
	flags.StringVar(&f.PluginID, "plugin-id", "", "The plugin's id; with it, glyphs are checked against --icon")
	flags.StringSliceVar(&f.Icons, "icon", nil, "The name of an icon that the plugin declares; repeat it for more")
	flags.StringArrayVar(&f.Recordings, "recording", nil, "A bridge.ndjson, or its folder, for the bridge to replay; repeat it for more")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "Show the bridge's standard error")
	f.output.bind(cmd)
	return cmd
}

func (f *conformanceFlags) complete(cmd *cobra.Command, args []string) (err error) {
	f.Command = args
	f.Env = os.Environ()
	f.Options.Policy, err = protocol.NewPolicy(f.mode, protocol.EscalationAsk)
	if err != nil {
		return err
	}
	if err := protocol.Unmarshal([]byte(f.providerOptions), &f.Options.ProviderOptions); err != nil {
		return fmt.Errorf("--provider-options must be a JSON object: %w", err)
	}
	f.Options.EnvVars = map[string]string{}
	for _, variable := range f.envVars {
		name, value, ok := strings.Cut(variable, "=")
		if !ok || name == "" {
			return fmt.Errorf("--env %s must be NAME=VALUE", name)
		}
		f.Options.EnvVars[name] = value
	}
	if cmd.Flags().Changed("hold-prompt") {
		f.HoldPrompt = &f.holdPrompt
	}
	if cmd.Flags().Changed("no-work-prompt") {
		f.NoWorkPrompt = &f.noWorkPrompt
	}
	if f.verbose {
		f.Stderr = inertWriter{cmd.ErrOrStderr()}
	}
	return nil
}

func (f *conformanceFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.complete(cmd, args); err != nil {
		return exitError{ExitUsage, err}
	}
	// The bridge is in a session of its own, which the terminal's signals do not reach.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	report, err := conformance.Check(ctx, f.Config)
	if err != nil {
		return err
	}
	err = f.output.print(cmd, report, func() error {
		table := term.NewTable(cmd.OutOrStdout(), "RULE", "RESULT", "CAUSE")
		for _, result := range report.Results {
			table.Row(result.Rule, result.Status, result.Cause)
		}
		return table.Flush()
	})
	if broken := report.Rules(conformance.Broken); err == nil && len(broken) > 0 {
		return fmt.Errorf("the bridge breaks %s", strings.Join(broken, ", "))
	}
	return err
}

// inertWriter passes on untrusted text, without what would drive a terminal.
type inertWriter struct{ io.Writer }

func (w inertWriter) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.Writer, term.Text(string(p)))
	return len(p), err
}
