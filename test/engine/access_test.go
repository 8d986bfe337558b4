//go:build engine

package engine_test

import (
	"net"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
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
	const (
		definition = "SELECT create_table_query FROM system.tables WHERE name = 'prices'"
		asking     = " SETTINGS format_display_secrets_in_show_and_select = 1"
	)
	g := NewWithT(t)
	form := twoByTwo(
		"users={plain/password: x, own/password: x, own/profile: own, auditor/password: x, auditor/profile: auditor}",
		"profiles={own/max_threads: 3, auditor/format_display_secrets_in_show_and_select: 1}",
		"users.granted={password: x, profile: own, grants/query: ['GRANT SELECT, displaySecretsInShowAndSelect ON *.*']}",
	)
	source, target := serve(t, form, 0), serve(t, form, 1)
	source.run("CREATE TABLE prices (id UInt8) ENGINE = MySQL('127.0.0.1:1', 'shop', 'prices', 'reader', 'hunter2')")

	for _, stranger := range []server{source, source.as("plain", "x"), source.as("own", "x")} {
		g.Expect(stranger.run(definition)).To(ContainSubstring("[HIDDEN]"))
		for _, sql := range []string{
			definition + asking,
			"SELECT * FROM (" + definition + asking + ")",
			definition + " SETTINGS profile = '" + normalized.ReconcilerUser + "'",
			definition + " SETTINGS profile = 'auditor'",
		} {
			rows, _ := stranger.try(sql) // A refusal is as good as a hidden value.
			g.Expect(rows).NotTo(ContainSubstring("hunter2"), "%s as %s", sql, stranger.user)
		}
	}
	g.Expect(source.as("auditor", "x").run(definition)).To(ContainSubstring("hunter2"))
	g.Expect(source.as("granted", "x").run(definition + asking)).To(ContainSubstring("hunter2"))
	g.Expect(source.as("granted", "x").run("SELECT getSetting('max_threads')")).To(Equal("3"))

	g.Expect(copyOf(target, source, normalized.WholeSchema).Run(t.Context())).To(BeTrue())
	g.Expect(target.as("auditor", "x").run(definition)).To(ContainSubstring("hunter2"))
}

func TestAUserWithoutAPasswordCannotLogIn(t *testing.T) {
	s := serve(t, twoByTwo("users.app/profile=default"), 0)
	for _, password := range []string{"default", ""} {
		NewWithT(t).Expect(s.as("app", password).try("SELECT 1")).Error().To(MatchError(ContainSubstring("Authentication failed")))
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
		"files.users~d/a~xml='<clickhouse><users><default><grants><query>" + statement + "</query></grants></default></users></clickhouse>'",
	} {
		s := serve(t, twoByTwo(edit), 0)
		NewWithT(t).Expect(s.try("CREATE DATABASE shop")).Error().To(MatchError(ContainSubstring("Not enough privileges")))
	}
}
