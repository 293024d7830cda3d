package conversation

// Problem is a reason for programs and a message for people. Its zero value means that nothing is wrong.
type Problem struct {
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`
}

// Obstacle is a problem that something waits behind. Whoever finds it says whether it stalls, and that
// alone decides the condition that the waiting object shows.
type Obstacle struct {
	Problem
	// Stalls says that it will not pass by itself, so a person must change something.
	Stalls bool `json:"stalls,omitzero"`
}

// Passing makes an obstacle that may go away by itself.
func Passing(reason, message string) Obstacle {
	return Obstacle{Problem: Problem{Reason: reason, Message: message}}
}

// Stalling makes an obstacle that a person must remove.
func Stalling(reason, message string) Obstacle {
	return Obstacle{Problem: Problem{Reason: reason, Message: message}, Stalls: true}
}
