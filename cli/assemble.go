package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// assemblePrefix is fixed, so that one input always gives one output.
const assemblePrefix = "da00000000"

func newAssembleCommand() *cobra.Command {
	var providerID string
	cmd := &cobra.Command{
		Use:   "assemble FILE",
		Short: "Turn a bridge's recorded output into thread events",
		Long: `Reads the lines that a bridge wrote to its standard output, from FILE or from
standard input if FILE is -, and prints one canonical event a line. It needs no
cluster. Skipped lines and refused events are reported on standard error.`,
		Example: "  kubectl bobbin assemble bridge.ndjson | jq -r .type",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in := cmd.InOrStdin()
			if args[0] != "-" {
				file, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer file.Close()
				in = file
			}
			return assemble(in, cmd.OutOrStdout(), cmd.ErrOrStderr(), providerID)
		},
	}
	cmd.Flags().StringVar(&providerID, "provider", "bridge", "The providerId of provider/unhandled events")
	return cmd
}

// assembly is one run of the assemble command.
type assembly struct {
	assembler *assembler.Assembler
	decoder   assembler.Decoder
	events    []event.Event
	out       *bufio.Writer
	errOut    io.Writer
	line      int
	// Lines that were JSON-RPC, and lines that were not.
	messages, skipped int
}

func assemble(in io.Reader, out, errOut io.Writer, providerID string) error {
	a := &assembly{out: bufio.NewWriterSize(out, 64<<10), errOut: errOut}
	a.assembler = assembler.New(assembler.Config{
		ProviderID: providerID, Prefix: assemblePrefix, SeparateText: true,
		DropRefused: func(rule string, e event.Event) { a.note("dropped %s, which breaks %s", e.Type, rule) },
	})
	lines := protocol.NewLineReader(in)
	for {
		a.line++
		line, err := lines.Next()
		switch {
		case errors.Is(err, io.EOF) && a.messages == 0 && a.skipped > 0:
			return errors.New("the input has no JSON-RPC message; it should be UTF-8, with one a line")
		case errors.Is(err, io.EOF):
			return a.out.Flush()
		case errors.Is(err, protocol.ErrLineTooLong):
			a.skip(err.Error())
		case err != nil:
			return errors.Join(err, a.out.Flush())
		default:
			a.fold(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))))
		}
		if lines.Buffered() == 0 { // keep up with a live bridge
			if err := a.out.Flush(); err != nil {
				return err
			}
		}
	}
}

func (a *assembly) fold(line []byte) {
	threadID, deltas, ok := a.decoder.Decode(line)
	if !ok {
		a.other(line)
		return
	}
	a.messages++
	// A recording has no times, so the clock stands still.
	a.events = a.assembler.Fold(a.events[:0], threadID, deltas, time.Time{})
	for i := range a.events {
		_, _ = a.out.Write(append(a.events[i].AppendJSON(a.out.AvailableBuffer()), '\n')) // Flush reports a failure
	}
}

// other handles a line that has no deltas. It looks for the provider's thread id, with which events are
// stamped.
func (a *assembly) other(line []byte) {
	if len(line) == 0 {
		return
	}
	message, err := protocol.ParseMessage(line)
	if err != nil {
		a.skip("not a JSON-RPC message")
		return
	}
	a.messages++
	switch message.Method {
	case protocol.MethodThreadDelta:
		a.skip("thread/delta must be a notification with a threadId and deltas")
	case protocol.MethodThreadIdentity, protocol.MethodSessionReplaced:
		var ref protocol.Ref
		if protocol.Unmarshal(message.Params, &ref) == nil && ref.ProviderThreadID != "" {
			a.assembler.Thread(ref.ThreadID).SetProviderThreadID(ref.ProviderThreadID)
		}
	}
}

func (a *assembly) skip(why string) {
	a.skipped++
	a.note("skipped: %s", why)
}

func (a *assembly) note(format string, args ...any) {
	fmt.Fprintf(a.errOut, "line %d: %s\n", a.line, fmt.Sprintf(format, args...))
}
