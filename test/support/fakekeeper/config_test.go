package fakekeeper

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const asFollower = "<start_as_follower>true</start_as_follower>"

func entry(id int, host, more string) string {
	return fmt.Sprintf("<server><id>%d</id><hostname>%s</hostname><port>9444</port>%s</server>", id, host, more)
}

var _ = Describe("The configuration", func() {
	var directory string
	BeforeEach(func() { directory = GinkgoT().TempDir() })

	load := func(texts map[string]string) (*config, error) {
		for name, text := range texts {
			write(filepath.Join(directory, name), text)
		}
		files, err := readFiles(filepath.Join(directory, "keeper_config.xml"))
		Expect(err).NotTo(HaveOccurred())
		return parseAtStart(files)
	}
	port := func(number int) string { return keeper(fmt.Sprintf("<tcp_port>%d</tcp_port>", number)) }

	DescribeTable("gives the client port", func(texts map[string]string, wanted int) {
		GinkgoT().Setenv("STANDIN_PORT", "7")
		c, err := load(texts)
		Expect(err).NotTo(HaveOccurred())
		Expect(c.port).To(Equal(wanted))
	},
		Entry("of the built-in file", nil, 9181),
		Entry("of a main file instead", map[string]string{
			"keeper_config.xml": keeper(
				"<server_id>1</server_id><raft_configuration>" + entry(1, "a", "") + "</raft_configuration>"),
		}, 0),
		Entry("of the last file", map[string]string{"conf.d/a.xml": port(1), "conf.d/b.conf": port(2)}, 2),
		Entry("of keeper_config.d, which sorts after conf.d", map[string]string{
			"conf.d/z.xml": port(1), "keeper_config.d/a.xml": port(2),
		}, 2),
		Entry("of no hidden or foreign file", map[string]string{
			"conf.d/.a.xml": port(1), "conf.d/a.txt": port(2), "users.d/a.xml": port(3),
		}, 9181),
		Entry("of a file that ends in a comment", map[string]string{
			"conf.d/a.xml": port(1) + "<!-- attempt 1 -->\n",
		}, 1),
		Entry("as closed, whatever the value of remove", map[string]string{
			"conf.d/a.xml": keeper(`<tcp_port remove="0"/>`),
		}, 0),
		Entry("of no element with other attributes", map[string]string{
			"conf.d/a.xml": keeper(`<tcp_port a="b">1</tcp_port>`),
		}, 9181),
		Entry("of a variable", map[string]string{"conf.d/a.xml": keeper(`<tcp_port from_env="STANDIN_PORT"/>`)}, 7),
		Entry("of a value after a variable", map[string]string{
			"conf.d/a.xml": keeper(`<tcp_port from_env="STANDIN_PORT"/>`), "conf.d/b.xml": port(2),
		}, 2),
	)

	It("follows the kubelet's links", func() {
		write(filepath.Join(directory, "conf.d/..data/a.xml"), port(1))
		for _, name := range []string{"a.xml", "gone.xml"} {
			Expect(os.Symlink("..data/"+name, filepath.Join(directory, "conf.d", name))).To(Succeed())
		}
		c, err := load(nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(c.port).To(Equal(1))
	})

	DescribeTable("merges lists", func(later string, wanted members) {
		c, err := load(map[string]string{
			"conf.d/a.xml": raft(entry(1, "a", "") + entry(2, "b", asFollower)), "conf.d/b.xml": later,
		})
		Expect(err).NotTo(HaveOccurred())
		Expect(c.members).To(Equal(wanted))
	},
		Entry("by position", raft(entry(1, "c", "")+entry(3, "d", "")), members{
			{id: 1, host: "c", port: 9444}, {id: 3, host: "d", port: 9444, joiner: true},
		}),
		Entry("keeping the rest of a longer one", raft(entry(1, "c", "")), members{
			{id: 1, host: "c", port: 9444}, {id: 2, host: "b", port: 9444, joiner: true},
		}),
		Entry("unless the parent is replaced",
			keeper(`<raft_configuration replace="1">`+entry(1, "c", "")+"</raft_configuration>"),
			members{{id: 1, host: "c", port: 9444}}),
	)

	DescribeTable("is refused", func(text, fault string) {
		Expect(load(map[string]string{"conf.d/a.xml": text})).Error().To(MatchError(ContainSubstring(fault)))
	},
		Entry("with an unclosed element", "<clickhouse><a></a>", "a.xml: malformed XML"),
		Entry("with crossed elements", "<clickhouse><a></b></clickhouse>", "a.xml: malformed XML"),
		Entry("with a bare ampersand", settings("<a>&</a>"), "a.xml: malformed XML"),
		Entry("with two roots", settings("")+settings(""), "one root element"),
		Entry("with no root", "", "one root element"),
		Entry("with remove and replace", settings(`<a remove="1" replace="1"/>`), "both remove and replace"),
		Entry("with an id twice", raft(entry(1, "a", "")+entry(1, "b", "")), "the id 1 twice"),
		Entry("with an endpoint twice", raft(entry(1, "a", "")+entry(2, "a", "")), "the endpoint a:9444 twice"),
		Entry("without the server itself", raft(entry(2, "a", "")), "server_id 1 is not in"),
		Entry("without an id", keeper(`<server_id remove="1"/>`), "server_id must be a number"),
		Entry("with only followers", raft(entry(1, "a", asFollower)+entry(2, "b", asFollower)),
			"without start_as_follower"),
		Entry("with a port out of range", port(70000), "tcp_port must be a number"),
		Entry("with TLS but no certificate", raft("<secure>1</secure>"), "certificateFile"),
	)
})

var _ = Describe("A change of members", func() {
	a, b, c := member{id: 1, host: "a", port: 1}, member{id: 2, host: "b.x", port: 2}, member{id: 3, host: "c", port: 3}

	It("adds before it removes", func() {
		Expect(difference(members{a, b}, members{b, c})).To(Equal([]change{{member: c}, {member: a, leaves: true}}))
	})

	It("is refused as a whole if it moves a member", func() {
		Expect(difference(members{a}, members{b, {id: 1, host: "z", port: 1}})).Error().
			To(MatchError("server 1 cannot move from a:1 to z:1"))
	})

	It("shows only voters, by their Raft endpoints", func() {
		joiner := c
		joiner.joiner = true
		Expect(parseMembers(b.line() + "\n" + joiner.line() + "\n" + a.line() + "\nversion=1").znode()).
			To(Equal("server.1=a:1;participant;1\nserver.2=b.x:2;participant;1"))
	})
})
