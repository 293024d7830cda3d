package protocol_test

import (
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/protocol"
)

var _ = Describe("requests", func() {
	const fullPolicy = `"permissionMode":"full","permissionScope":"full","approvalReviewer":null,"permissionEscalation":null`
	ref := protocol.Ref{ThreadID: "t", ProviderThreadID: "p"}
	full, _ := protocol.NewOptions(protocol.PermissionFull, protocol.EscalationAsk)

	DescribeTable("are written strictly", func(value any, want string) { Expect(protocol.Marshal(value)).To(MatchJSON(want)) },
		Entry("initialize", protocol.NewInitializeParams("b", "1"), `{"protocolVersion":2,"client":{"name":"b","version":"1"},"grammarVersions":[3,3]}`),
		Entry("a start, with no input and nothing for what is absent",
			protocol.ThreadStartParams{Build: protocol.Build{
				ThreadID: "t", Cwd: "/w", InstructionMode: "append", Options: protocol.Options{Policy: full.Policy, EnvVars: map[string]string{}},
			}}, `{"threadId":"t","cwd":"/w","instructionMode":"append","options":{`+fullPolicy+`}}`),
		Entry("a turn with no input", protocol.TurnStartParams{Ref: ref, ClientRequestID: protocol.ClientRequestID(33), Options: full},
			`{"threadId":"t","providerThreadId":"p","input":[],"clientRequestId":"creq_2222222233","options":{`+fullPolicy+`}}`),
		Entry("a release", protocol.NewThreadStopParams(ref, ""), `{"threadId":"t","providerThreadId":"p","intent":"release","activeTurnId":null}`),
		Entry("an interrupt", protocol.NewThreadStopParams(ref, "x"), `{"threadId":"t","providerThreadId":"p","intent":"interrupt","activeTurnId":"x"}`),
		Entry("empty text", protocol.TextInput(""), `[{"type":"text","text":""}]`),
		Entry("a file", protocol.Input{Type: protocol.InputLocalFile, Path: "/f"}, `{"type":"localFile","path":"/f"}`),
		Entry("compaction", protocol.CompactInput(), `[{"type":"text","text":"/compact","mentions":[{"start":0,"end":8,"resource":
			{"kind":"command","trigger":"/","name":"compact","source":"command","origin":"builtin","label":"compact","argumentHint":null}}]}]`),
		Entry("no skills", protocol.SkillsConfigureParams{Roots: []protocol.SkillRoot{{ID: "a", Path: "/s"}}}, `{"roots":[{"id":"a","path":"/s","skills":[]}]}`),
		Entry("a bare tool", protocol.Tool{Name: "n", InputSchema: jsontext.Value(`{}`)}, `{"name":"n","description":"","inputSchema":{}}`),
		Entry("a failed call", protocol.ToolCallResult{}, `{"success":false,"contentItems":[]}`),
		Entry("an empty result", protocol.TextToolResult(true, ""), `{"success":true,"contentItems":[{"type":"inputText","text":""}]}`),
		Entry("empty grants", []protocol.Grant{{}, {FileSystem: &protocol.FileSystemGrant{}}},
			`[{"network":null,"fileSystem":null},{"network":null,"fileSystem":{"read":[],"write":[]}}]`),
		Entry("empty lists among provider options", protocol.Options{Policy: full.Policy, ProviderOptions: map[string]jsontext.Value{"s": []byte(`{"args":[],"env":{}}`)}},
			`{"providerOptions":{"s":{"args":[],"env":{}}},`+fullPolicy+`}`),
		Entry("account usage", protocol.AccountUsage{Status: "ok"}, `{"status":"ok","accountEmail":null,"planLabel":null,"windows":[]}`),
	)

	It("has five permission policies", func() {
		policies := map[protocol.Policy]bool{}
		for _, mode := range []string{"accept-edits", "auto", "full", "readonly", ""} {
			for _, escalation := range []string{"ask", "deny", ""} {
				if options, err := protocol.NewOptions(mode, escalation); err == nil {
					Expect(options.Validate()).To(Succeed())
					policies[options.Policy] = true
				}
			}
		}
		Expect(policies).To(HaveLen(5))
		Expect(policies).To(HaveKey(protocol.Policy{PermissionMode: "auto", PermissionScope: "workspace", ApprovalReviewer: "automatic", PermissionEscalation: "deny"}))
	})

	It("makes a valid clientRequestId of any number, and knows compaction from its bare text", func() {
		Expect(protocol.ClientRequestID(math.MaxUint64)).To(Equal("creq_zzzzzzzzzz"))
		Expect(protocol.IsCompact(protocol.CompactInput())).To(BeTrue())
		Expect(protocol.IsCompact(protocol.TextInput("/compact"))).To(BeFalse())
	})

	const steer = `{"threadId":"t","providerThreadId":"p","expectedTurnId":"x","clientRequestId":"creq_23456789ab","unknown":null,
		"input":[{"type":"text","text":""}],"options":{"instructions":"",` + fullPolicy + `}}`

	DescribeTable("are refused as real bridges refuse them", func(old, replacement, complaint string) {
		Expect(protocol.DecodeParams([]byte(steer), &protocol.TurnSteerParams{})).To(Succeed())
		bad := strings.Replace(steer, old, replacement, 1)
		Expect(protocol.DecodeParams([]byte(bad), &protocol.TurnSteerParams{})).To(MatchError(ContainSubstring(complaint)))
	},
		Entry("null for absent", `"instructions":""`, `"envVars":null`, "params.options.envVars must not be null"),
		Entry("an empty optional string", `"instructions"`, `"model"`, "params.options.model must not be empty"),
		Entry("an empty id", `"p"`, `""`, "providerThreadId must not be empty"),
		Entry("a nullable key left out", `"approvalReviewer":null,`, ``, "params.options.approvalReviewer is required"),
		Entry("an illegal policy", `"approvalReviewer":null`, `"approvalReviewer":"user"`, "permission policy must be"),
		Entry("null input", `[{"type":"text","text":""}]`, `null`, "params.input must not be null"),
		Entry("text left out", `,"text":""`, ``, "params.input[0].text is required"),
		Entry("an unknown input", `"type":"text"`, `"type":"video"`, `type is "video"`),
		Entry("a UUID", `creq_23456789ab`, `1b9df020-7e51`, "clientRequestId"),
		Entry("no expected turn", `"expectedTurnId":"x",`, ``, "expectedTurnId is required"),
		Entry("a wrong type", `"t"`, `1`, "threadId"),
		Entry("null params", steer, `null`, "params must not be null"),
	)

	It("needs instructionMode on a resume", func() {
		params := `{"threadId":"t","providerThreadId":"p","cwd":"/w","options":{` + fullPolicy + `}}`
		Expect(protocol.DecodeParams([]byte(params), &protocol.ThreadResumeParams{})).To(MatchError("params.instructionMode is required"))
	})

	It("drops a malformed model and keeps the list", func() {
		var result protocol.ModelListResult
		Expect(protocol.Unmarshal([]byte(`{"models":[{"id":1},null,{"id":"m","new":true}]}`), &result)).To(Succeed())
		Expect(result.Models).To(ConsistOf(HaveField("ID", "m")))
	})
})

var _ = DescribeTable("the handshake", func(answer string, verdict OmegaMatcher) {
	var result protocol.InitializeResult
	Expect(protocol.Unmarshal([]byte(answer), &result)).To(Succeed())
	Expect(result.Check()).To(verdict)
	Expect(result.Capabilities.ApprovalEnforcedBy).To(Equal(protocol.EnforcedByRuntime))
	Expect(result.Capabilities.Allows(protocol.MethodThreadFork)).To(BeFalse())
},
	Entry("takes a range that includes 3", `{"protocolVersion":2,"capabilities":{"grammarVersions":[2,4],"sessionConfig":{}}}`, Succeed()),
	Entry("refuses the default grammar", `{"protocolVersion":2,"capabilities":null}`, MatchError(ContainSubstring("grammar versions 2 to 2"))),
	Entry("refuses version 3", `{"protocolVersion":3,"capabilities":{"grammarVersions":[3,3]}}`, MatchError(MatchRegexp("version 3, .* only version 2: .* version 2$"))),
	Entry("refuses no version", `{}`, MatchError(ContainSubstring("no protocolVersion"))),
)
