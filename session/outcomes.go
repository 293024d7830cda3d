package session

import "bobbin.dev/bobbin/conversation"

func because(reason, message string) conversation.Problem {
	return conversation.Problem{Reason: reason, Message: message}
}

func failure(reason, message string) conversation.Outcome { return failedBy(because(reason, message)) }

func failedBy(problem conversation.Problem) conversation.Outcome {
	return conversation.Outcome{State: conversation.Failed, Problem: problem}
}

func interruption(message string) conversation.Outcome {
	return conversation.Outcome{State: conversation.Interrupted, Problem: because(conversation.ReasonInterrupted, message)}
}

// completedAs is for an entry that completed in a way that its author may not expect.
func completedAs(reason, message string) conversation.Outcome {
	return conversation.Outcome{State: conversation.Completed, Problem: because(reason, message)}
}
