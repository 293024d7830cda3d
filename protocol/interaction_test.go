package protocol_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
)

var _ = Describe("interactions", func() {
	const grant = `{"network":{"enabled":true},"fileSystem":null}`
	// payload also checks that the text is valid, and is written back the same.
	payload := func(text string) (p protocol.InteractionPayload) {
		GinkgoHelper()
		Expect(protocol.DecodeParams([]byte(text), &p)).To(Succeed())
		Expect(protocol.Marshal(p)).To(MatchJSON(text))
		return p
	}
	written := func(r protocol.Resolution, err error) []byte {
		GinkgoHelper()
		Expect(err).NotTo(HaveOccurred())
		text, err := protocol.Marshal(r)
		Expect(err).NotTo(HaveOccurred())
		return text
	}

	DescribeTable("grant what the subject calls for", func(subject, once, session string) {
		p := payload(`{"kind":"approval","reason":null,"availableDecisions":["allow_once","allow_for_session","deny"],"subject":{"itemId":"i",` + subject + `}}`)
		Expect(written(p.Decide("allow_once"))).To(MatchJSON(`{"decision":"allow_once","grantedPermissions":` + once + `}`))
		Expect(written(p.Decide("allow_for_session"))).To(MatchJSON(`{"decision":"allow_for_session","grantedPermissions":` + session + `}`))
		Expect(written(p.Decide("deny"))).To(MatchJSON(`{"decision":"deny"}`))
		p.AvailableDecisions = p.AvailableDecisions[:1]
		Expect(p.Decide("deny")).Error().To(MatchError(ContainSubstring("must be one of: allow_once")))
	},
		Entry("a command", `"kind":"command","command":"ls","cwd":null,"actions":[{"type":"listFiles","command":"ls","path":null}],"sessionGrant":`+grant, "null", grant),
		Entry("a file change", `"kind":"file_change","writeScope":null,"sessionGrant":null`, "null", "null"),
		Entry("a grant", `"kind":"permission_grant","toolName":null,"permissions":`+grant, grant, grant),
		Entry("a tool", `"kind":"tool_use","tool":"t","presentation":{"label":{"pending":"a","completed":"b"},"icon":{"glyph":"G"}}`, "null", "null"),
		Entry("a plan", `"kind":"plan","plan":"# P","planFilePath":null`, "null", "null"),
	)

	const questions = `{"kind":"user_question","questions":[
		{"id":"pick","prompt":"?","multiSelect":false,"allowFreeText":false,"options":[{"value":"a","label":"A"},{"value":"b","label":"B"}]},
		{"id":"say","prompt":"?","multiSelect":false,"allowFreeText":true}]}`

	It("answers questions, with selected always present", func() {
		answers := map[string]protocol.Answer{"pick": {Selected: []string{"a"}}, "say": {FreeText: "hi"}}
		Expect(written(payload(questions).AnswerQuestions(answers))).To(MatchJSON(
			`{"kind":"user_answer","answers":{"pick":{"selected":["a"]},"say":{"selected":[],"freeText":"hi"}}}`))
	})

	DescribeTable("refuse a bad answer", func(id string, answer protocol.Answer, complaint string) {
		answers := map[string]protocol.Answer{"pick": {Selected: []string{"a"}}, "say": {FreeText: "hi"}}
		answers[id] = answer
		Expect(payload(questions).AnswerQuestions(answers)).Error().To(MatchError(ContainSubstring(complaint)))
	},
		Entry("none", "pick", protocol.Answer{}, "needs an answer"),
		Entry("a label", "pick", protocol.Answer{Selected: []string{"A"}}, "one of: a, b"),
		Entry("two", "pick", protocol.Answer{Selected: []string{"a", "b"}}, "only one"),
		Entry("unwanted text", "pick", protocol.Answer{FreeText: "x"}, "no free text"),
		Entry("blank text", "say", protocol.Answer{FreeText: " "}, "not only spaces"),
		Entry("long text, counted in UTF-16", "say", protocol.Answer{FreeText: strings.Repeat("😀", 2049)}, "4096"),
		Entry("another question", "other", protocol.Answer{FreeText: "x"}, "no question"),
	)

	It("answers plugin-defined and secret requests", func() {
		plugin := payload(`{"kind":"acme/pick","title":"Pick","data":null}`)
		Expect(written(plugin.AnswerValue([]byte("null")))).To(MatchJSON(`{"kind":"request_answer","value":null}`))
		Expect(plugin.AnswerValue([]byte("{"))).Error().To(HaveOccurred())
		secret := payload(`{"kind":"secret","requestKey":"k","title":"T","prompt":"","secretName":"S"}`)
		Expect(written(protocol.SecretResolution(false), nil)).To(MatchJSON(`{"kind":"secret","stored":false}`))
		Expect(secret.CheckResolution(protocol.Resolution{Decision: "deny"})).NotTo(Succeed())
	})
})
