package conformance

import (
	"cmp"
	"errors"
	"fmt"

	"bobbin.dev/bobbin/protocol"
)

func (l *live) fork() error {
	if !l.capabilities.Allows(protocol.MethodThreadFork) {
		return inapplicable("fork is not declared")
	}
	l.forked = l.newThread()
	return l.forked.fork(l.main)
}

func (l *live) forkAnnounced() error {
	err := l.forked.awaitAnnouncement()
	return cmp.Or(err, l.forked.stop())
}

func (l *live) release() error {
	before := l.main.interruptions
	if err := l.main.stop(); err != nil {
		return err
	}
	if l.watch(func() bool { return l.main.interruptions > before }) {
		return errors.New("the release of an idle session interrupted a turn")
	}
	return nil
}

func (l *live) uniqueIDs() error {
	err := l.main.run()
	return cmp.Or(l.main.repeated, err)
}

func (l *live) noWork() error {
	switch {
	case l.cfg.NoWorkPrompt == nil:
		return inapplicable("no no-work prompt was given")
	case l.main.active != "":
		return inapplicable("the last turn never completed")
	}
	return l.main.settle(*l.cfg.NoWorkPrompt)
}

func (l *live) archived() error {
	if !l.capabilities.ThreadArchive {
		return inapplicable("threadArchive is not declared")
	}
	t := l.main
	if err := l.request(protocol.MethodThreadArchive, t.Ref, nil); err != nil {
		return err
	}
	_ = t.stop() // Archiving may have ended the session already.
	err := t.resume()
	refusal, refused := errors.AsType[*protocol.Error](err)
	if !refused {
		return err
	}
	if hint := refusal.Hint(); hint == nil || hint.Kind != protocol.HintSessionArchived {
		return fmt.Errorf("%w; it has no sessionArchived hint", err)
	}
	if err := l.request(protocol.MethodThreadUnarchive, t.Ref, nil); err != nil {
		return err
	}
	if err := t.resume(); err != nil {
		return fmt.Errorf("after thread/unarchive, %w", err)
	}
	return nil
}

// hold makes sure that l.held has a turn open.
func (l *live) hold() error {
	switch {
	case l.cfg.HoldPrompt == nil:
		return inapplicable("no prompt that holds a turn open was given")
	case l.held != nil && l.held.active != "":
		return nil
	}
	l.held = l.newThread()
	if err := l.held.start(); err != nil {
		return err
	}
	if err := l.held.open(protocol.TextInput(*l.cfg.HoldPrompt)); err != nil {
		return err
	}
	if l.watch(func() bool { return l.held.active == "" }) {
		return fmt.Errorf("the turn that was to stay open ended as %s", l.held.outcome.Status)
	}
	return nil
}

func (l *live) independent() error {
	if err := l.hold(); err != nil {
		return err
	}
	second := l.newThread()
	err := second.start()
	if err == nil {
		err = second.run()
	}
	switch {
	case err != nil:
		return fmt.Errorf("while another thread's turn was open, %w", err)
	case l.held.active == "":
		return fmt.Errorf("the first thread's turn ended as %s before the second's was over", l.held.outcome.Status)
	}
	return nil
}

func (l *live) interrupt() error {
	if err := l.hold(); err != nil {
		return err
	}
	if err := l.held.stop(); err != nil {
		return err
	}
	if l.held.active != "" {
		return errors.New("thread/stop was answered while the turn was still open")
	}
	return nil
}

func (l *live) declaredIcons() error {
	if l.cfg.PluginID == "" {
		return inapplicable("no plugin id was given")
	}
	return l.faults.icon
}
