package mask_test

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler/mask"
)

var _ = DescribeTable("A value of one line is secret", func(variable string, secret bool) {
	name, value, _ := strings.Cut(variable, "=")
	if secret {
		Expect(mask.Secrets(name, "\ufeff"+value+"\r\n")).To(ConsistOf(value))
	} else {
		Expect(mask.Secrets(name, value)).To(BeEmpty())
	}
},
	Entry(nil, "PGUSER=postgres", false),
	Entry(nil, "PGPASSWORD=postgres", false),
	Entry(nil, "=production", false),
	Entry(nil, "PGHOST=db.internal.example.com", false),
	Entry(nil, "PGDATABASE=shop_production", false),
	Entry(nil, "AWS_REGION=us-east-1", false),
	Entry(nil, "TOKEN_URL=https://example.com/oauth2/token", false),
	Entry(nil, "TOKEN=short", false),
	Entry(nil, "PGPASSWORD=swordfish", true),
	Entry(nil, "=supersecret", true),
	Entry(nil, "=hunter22", true),
	Entry(nil, "ANYTHING=correct-horse-battery", true),
	Entry(nil, "DATABASE_URL=postgres://shop:swordfish@db/shop", true),
	Entry(nil, "HOOK_URL=https://example.com/services/T0A1B2C3/x9YzQ7wLm2", true),
)

var _ = DescribeTable("A line of a longer value", func(line, want string) {
	masker := mask.New([]string{"first: 1\r\n  " + line + "\r\nlast: 2\r\n"})
	if want == "" {
		Expect(masker.String("12: " + line)).To(Equal("12: " + line))
	} else {
		Expect(masker.String("12: " + line)).To(Equal("12: [masked]"))
		Expect(masker.String("<" + want + ">")).To(Equal("<[masked]>"))
	}
},
	Entry(nil, "[default]", ""),
	Entry(nil, "[profile production-account]", ""),
	Entry(nil, "region = us-east-1", ""),
	Entry(nil, "output=json", ""),
	Entry(nil, "apiVersion: client.authentication.k8s.io/v1beta1", ""),
	Entry(nil, "current-context: kind-shop", ""),
	Entry(nil, "- cluster:", ""),
	Entry(nil, "preferences: {}", ""),
	Entry(nil, `"credentials": {`, ""),
	Entry(nil, `"type": "service_account",`, ""),
	Entry(nil, `"token_uri": "https://oauth2.googleapis.com/token",`, ""),
	Entry(nil, "-----BEGIN OPENSSH PRIVATE KEY-----", ""),
	Entry(nil, "# Keep this file out of version control.", ""),
	Entry(nil, "machine git.example.com", ""),
	Entry(nil, "export NODE_ENV=production", ""),
	Entry(nil, "</settings>", ""),
	Entry(nil, "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG", "wJalrXUtnFEMI/K7MDENG"),
	Entry(nil, "aws_access_key_id=AKIAIOSFODNN7EXAMPLE", "AKIAIOSFODNN7EXAMPLE"),
	Entry(nil, `export DB_PASSWORD="swordfish"`, "swordfish"),
	Entry(nil, `"private_key_id":"4f2a9c01d7e3",`, "4f2a9c01d7e3"),
	Entry(nil, "anything: Zk83hQ0pLx", "Zk83hQ0pLx"),
	Entry(nil, "password swordfish", "swordfish"),
	Entry(nil, "password: abc", "password: abc"),
	Entry(nil, "//registry.example.com/:_authToken=npm_a1B2c3D4e5", "npm_a1B2c3D4e5"),
	Entry(nil, "https://bot:swordfish@git.example.com", "https://bot:swordfish@git.example.com"),
	Entry(nil, "correct horse battery staple", "correct horse battery staple"),
	Entry(nil, "<password>swordfish</password>", "<password>swordfish</password>"),
)

var _ = It("Every line of a key in base64 is secret", func() {
	random := rand.NewChaCha8([32]byte{})
	for i := range 2000 {
		key := make([]byte, 16+i%33)
		_, _ = random.Read(key)
		line := base64.StdEncoding.EncodeToString(key)
		Expect(mask.Secrets("", "-----BEGIN KEY-----\n"+line+"\n-----END KEY-----")).To(ContainElement(line))
	}
})
