//go:build engine

package engine_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/authority"
	"github.com/gatehouse-operator/gatehouse/test/support/chdb"
)

func TestFinalGivesOneRowForAKeyThatSpansPartitions(t *testing.T) {
	s := serve(t, twoByTwo(), 0)
	NewWithT(t).Expect(s.run(
		"CREATE TABLE orders (id UInt8, day Date) ENGINE = ReplacingMergeTree(day) PARTITION BY day ORDER BY id",
		"INSERT INTO orders VALUES (1, '2026-01-01')", "INSERT INTO orders VALUES (1, '2026-01-02')",
		"SELECT day FROM orders FINAL",
	)).To(Equal("2026-01-02"))
}

func TestOnlyThoseGivenTheRightSeeTheCredentialsInADefinition(t *testing.T) {
	// A constraint on this setting would not hold inside a subquery.
	const definition = "SELECT * FROM (SELECT create_table_query FROM system.tables WHERE name = 'prices' " +
		"SETTINGS format_display_secrets_in_show_and_select = 1)"
	g := NewWithT(t)
	form := twoByTwo(
		"users.plain.password=x", "users.confined={password: x, allow_databases/database: default}",
		"files.users~d/a~xml=<clickhouse><users><filed><password>x</password></filed></users></clickhouse>",
		"users.granted={password: x, grants/query: ['GRANT SELECT, displaySecretsInShowAndSelect ON *.*']}",
		"users.trusted={password: x, show_named_collections_secrets: 1}",
	)
	source, target := serve(t, form, 0), serve(t, form, 1)
	source.run("CREATE TABLE prices (id UInt8) ENGINE = MySQL('127.0.0.1:1', 'shop', 'prices', 'reader', 'hunter2')")

	for _, stranger := range []server{
		source, source.as("plain", "x"), source.as("confined", "x"), source.as("filed", "x"),
	} {
		g.Expect(stranger.run(definition)).To(ContainSubstring("[HIDDEN]"), "as %s", stranger.user)
	}
	g.Expect(source.as("granted", "x").run(definition)).To(ContainSubstring("hunter2"))
	g.Expect(source.as("trusted", "x").run(definition)).To(ContainSubstring("hunter2"))

	g.Expect(copyOf(target, source, normalized.WholeSchema).Run(t.Context())).To(BeTrue())
	g.Expect(target.as("granted", "x").run(definition)).To(ContainSubstring("hunter2"))
}

func TestSpelledOutGrantsGiveNoRightThatAUserLacked(t *testing.T) {
	g := NewWithT(t)
	form := twoByTwo("container.image=clickhouse/server:26.7",
		"users.plain.password=x", "users.admin={password: x, access_management: true}",
		"users.collector={password: x, named_collection_admin: 1}",
		"users.mapper={password: x, allow_dictionaries/dictionary: geo}",
		"users.confined={password: x, allow_databases/database: [shop, 'odd` ON *.* --\\']}",
	)
	implicit := *form
	implicit.Access.ImplicitRights = nil
	before, after := serve(t, &implicit, 0), serve(t, form, 0)
	rights := func(s server, user string) []string {
		if user != normalized.DefaultUser {
			s = s.as(user, "x")
		}
		// Each line is GRANT or REVOKE, then rights, then what they are on.
		var list []string
		for line := range strings.Lines(s.run("SHOW GRANTS")) {
			verb, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			names, on, _ := strings.Cut(rest, " ON ")
			for name := range strings.SplitSeq(names, ", ") {
				list = append(list, verb+" "+name+" ON "+on)
			}
		}
		return list
	}
	for _, user := range []string{"default", "plain", "admin", "collector", "mapper"} {
		had := slices.DeleteFunc(rights(before, user), func(right string) bool {
			return strings.Contains(right, "displaySecrets")
		})
		g.Expect(rights(after, user)).To(ConsistOf(had), user)
	}
	had, has := rights(before, "confined"), rights(after, "confined")
	g.Expect(had).To(ContainElements(has))
	g.Expect(has).To(ContainElements(
		slices.DeleteFunc(had, func(right string) bool { return strings.Contains(right, " ON *.* TO") })))
}

func TestAUserWithoutAPasswordCannotLogIn(t *testing.T) {
	s := serve(t, twoByTwo("users.app/profile=default"), 0)
	for _, password := range []string{"default", ""} {
		NewWithT(t).Expect(s.as("app", password).try("SELECT 1")).Error().
			To(MatchError(ContainSubstring("Authentication failed")))
	}
}

func TestDefaultIsRefusedThroughTheProxyOfAMesh(t *testing.T) {
	s := serve(t, twoByTwo(), 0)
	NewWithT(t).Expect(s.run("SELECT currentUser()")).To(Equal("default"))
	s.from = net.IPv4(127, 0, 0, 6)
	NewWithT(t).Expect(s.try("SELECT 1")).Error().To(MatchError(ContainSubstring("Authentication failed")))
}

func TestDefaultCanBeGivenGrants(t *testing.T) {
	const statement = "GRANT SELECT, SYSTEM, SOURCES, CREATE TEMPORARY TABLE ON *.*"
	for _, edit := range []string{
		"users.default/grants/query='" + statement + "'",
		"files.users~d/a~xml='<clickhouse><users><default><grants><query>" + statement +
			"</query></grants></default></users></clickhouse>'",
	} {
		s := serve(t, twoByTwo(edit), 0)
		NewWithT(t).Expect(s.try("CREATE DATABASE shop")).Error().
			To(MatchError(ContainSubstring("Not enough privileges")))
	}
}

func TestWithIssuedCertificatesAPeerMustHaveTheNameThatWasDialled(t *testing.T) {
	g := NewWithT(t)
	issuer, err := authority.New()
	g.Expect(err).NotTo(HaveOccurred())
	objects := render.All(twoByTwo("spec.tls.issuerRef.name=ca"), render.Facts{})
	fetchFrom := func(name string) (string, error) {
		files, err := issuer.Issue(name)
		g.Expect(err).NotTo(HaveOccurred())
		pair, err := tls.X509KeyPair(files["tls.crt"], files["tls.key"])
		g.Expect(err).NotTo(HaveOccurred())
		peer := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(reply, "part\n") // The engine's answer shows a failure.
		}))
		peer.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
		peer.StartTLS()
		defer peer.Close()

		directory, openSSL := install(t, objects, objects.Hosts[0]), render.GeneratedName("openssl")
		for file, content := range files {
			write(t, directory, file, string(content))
		}
		// For a client the two modes differ only in that the relaxed one checks no name on loopback.
		here := strings.NewReplacer("/etc/gatehouse/tls", directory, "relaxed", "strict")
		write(t, directory, "conf.d/"+openSSL, here.Replace(objects.Hosts[0].ConfigMap.Data[openSSL]))
		sql := "SELECT * FROM url('" + peer.URL + "', LineAsString) SETTINGS http_max_tries = 1"
		return chdb.Query(t.Context(), directory, sql, environment(objects.Hosts[0])...)
	}
	g.Expect(fetchFrom("127.0.0.1")).To(ContainSubstring("part"))
	g.Expect(fetchFrom("impostor")).Error().To(MatchError(ContainSubstring("Unacceptable certificate")))
}
