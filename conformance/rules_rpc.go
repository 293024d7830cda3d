package conformance

import (
	"errors"
	"fmt"

	"bobbin.dev/bobbin/protocol"
)

const unknownMethod = "conformance/no-such-method"

// refuses sends a request that must fail with code.
func (l *live) refuses(code int, method string, params any) error {
	err := l.request(method, params, nil)
	switch refusal, refused := errors.AsType[*protocol.Error](err); {
	case err == nil:
		return fmt.Errorf("%s succeeded, and must be refused with %d", method, code)
	case !refused:
		return err
	case refusal.Code != code:
		return fmt.Errorf("%w; the code must be %d", err, code)
	}
	return nil
}

// stillAnswers checks that the bridge answers either of two requests. Any answer will do, since other rules
// judge them.
func (l *live) stillAnswers() error {
	err := l.request(unknownMethod, nil, nil)
	if errors.Is(err, errTimeout) {
		err = l.request(protocol.MethodThreadStop, nil, nil)
	}
	if _, refused := errors.AsType[*protocol.Error](err); refused {
		return nil
	}
	return err
}

func (l *live) unknownMethod() error {
	return l.refuses(protocol.CodeMethodNotFound, unknownMethod, nil)
}

func (l *live) invalidParams() error {
	return l.refuses(protocol.CodeInvalidParams, protocol.MethodThreadStop, nil)
}

func (l *live) garbage() error {
	l.process.send([]byte("this line is { not JSON\n"))
	return l.stillAnswers()
}

func (l *live) strayResponse() error {
	id := protocol.IntID(999_999)
	line, err := protocol.EncodeResult(id, nil)
	if err != nil {
		return err
	}
	replied := l.expect(id)
	l.process.send(line)
	if err := l.stillAnswers(); err != nil {
		return err
	}
	// A later request has been answered, so a reply is not far behind.
	if l.readUntil(quietTime/5, replied) == nil {
		return errors.New("the bridge replied to a response")
	}
	return nil
}

// gated sends a request that a bridge need only answer if it has declared the capability.
func (l *live) gated(method string, params, result any) error {
	if l.capabilities.Allows(method) {
		return l.request(method, params, result)
	}
	if err := l.refuses(protocol.CodeMethodNotFound, method, params); err != nil {
		return fmt.Errorf("it is not declared, but %w", err)
	}
	return nil
}

func (l *live) configureSkills() error {
	return l.gated(protocol.MethodSkillsConfigure, protocol.SkillsConfigureParams{}, nil)
}

func (l *live) listCommands() error {
	params := protocol.CommandsListParams{Cwd: l.workspace(), ProviderOptions: l.cfg.Options.ProviderOptions}
	return l.gated(protocol.MethodCommandsList, params, &protocol.CommandsListResult{})
}
