package client

import (
	"context"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/timeline"
	"bobbin.dev/bobbin/timeline/api"
)

// RowHandler takes a stream as rows. An error from it ends the read, and is returned.
type RowHandler struct {
	// Rows gets those that changed, when an entry has ended and when there is no further event for now.
	// In that case there may be none.
	Rows func(rows []timeline.Row, caughtUp bool) error
	// Event, if set, sees each event after the projection has.
	Event func(event.Event) error
}

// Rows reads a conversation as Events does, and turns its events into rows.
func (c *Client) Rows(ctx context.Context, namespace, thread string, q api.Query, h RowHandler) error {
	var projection timeline.Projection
	return c.Events(ctx, namespace, thread, q, Handler{
		CaughtUp: func() error { return h.Rows(projection.Changed(), true) },
		Event: func(e event.Event) (err error) {
			projection.Add(&e)
			if e.Type == event.TypeTurnSettled {
				err = h.Rows(projection.Changed(), false)
			}
			if err == nil && h.Event != nil {
				err = h.Event(e)
			}
			return err
		},
	})
}

// Latest gives the last event of some types, if there is one.
func (c *Client) Latest(ctx context.Context, namespace, thread string, types ...event.Type) (latest *event.Event, err error) {
	q := api.Query{Tail: 1}
	for _, t := range types {
		q.Types = append(q.Types, string(t))
	}
	err = c.Events(ctx, namespace, thread, q, Handler{Event: func(e event.Event) error {
		latest = &e
		return nil
	}})
	return latest, err
}
