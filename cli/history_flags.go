package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// historyFlags are the flags that select which stored conversations and turns a command reports on.
type historyFlags struct {
	all   bool
	since time.Time
	out   output
}

func (f *historyFlags) bind(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.all, "all-namespaces", "A", false, "Cover every namespace")
	cmd.Flags().Func("since", "Leave out what is older than a `duration` such as 24h, or a date such as 2027-01-31", func(text string) (err error) {
		if age, err := time.ParseDuration(text); err == nil {
			f.since = time.Now().Add(-age)
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			f.since, err = time.Parse(layout, text)
			if err == nil {
				return nil
			}
		}
		return errors.New("it must be a duration such as 24h, a date, or a time in RFC 3339")
	})
	f.out.bind(cmd)
}
