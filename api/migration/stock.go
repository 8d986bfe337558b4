package migration

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// The stock files that are mended.
const (
	ProfileFile = "02-clickhouse-default-profile.xml"
	loggerFile  = "01-clickhouse-02-logger.xml"
)

// harmfulSettings make FINAL return two rows for a key, let a view read a table that another view
// has yet to fill, and rank every query behind the merges.
var harmfulSettings = regexp.MustCompile(`[ \t]*(` +
	`<do_not_merge_across_partitions_select_final>1</do_not_merge_across_partitions_select_final>|` +
	`<parallel_view_processing>1</parallel_view_processing>|` +
	`<os_thread_priority>2</os_thread_priority>)\n?`)

var smallerLogs = strings.NewReplacer(
	"<level>debug</level>", "<level>information</level>",
	"<size>1000M</size>", "<size>100M</size>",
	"<count>10</count>", "<count>3</count>",
)

// MendStockFile returns a stock file of version 1, or of the Altinity operator's, without the
// values that give wrong answers or fill a disk. What an administrator has changed stays.
func MendStockFile(name, text string) string {
	switch path.Base(name) {
	case ProfileFile:
		return harmfulSettings.ReplaceAllString(text, "")
	case loggerFile:
		return smallerLogs.Replace(text)
	}
	return text
}

// serverStock names the files that version 1 put into config.d.
var serverStock = map[engine.Engine][]string{
	engine.ClickHouse: {
		"01-clickhouse-01-listen.xml", loggerFile, "01-clickhouse-03-query_log.xml",
		"01-clickhouse-04-part_log.xml", "01-clickhouse-05-trace_log.xml", normalized.ShowSecretsFile,
	},
	engine.Keeper: {
		"01-keeper-01-default-config.xml", "01-keeper-02-readiness.xml", "01-keeper-03-enable-reconfig.xml",
	},
}

// The stock files that neither version 1 nor the Altinity operator has.
const (
	LifecycleFile    = "01-clickhouse-07-lifecycle.xml"
	KeeperLimitsFile = "01-keeper-04-limits.xml"
)

// newStock holds the file that version 2 adds for each engine.
var newStock = map[engine.Engine]normalized.File{engine.ClickHouse: lifecycle, engine.Keeper: keeperLimits}

var lifecycle = normalized.File{Name: LifecycleFile, Stock: true, Text: `<clickhouse>
  <!-- The server listens, and so its pod is ready, only once its tables are loaded. -->
  <async_load_databases>0</async_load_databases>
  <!-- This outlasts the 30 seconds of an idle connection, with one of which the server would not shut tables down. -->
  <shutdown_wait_unfinished>45</shutdown_wait_unfinished>
  <shutdown_wait_unfinished_queries>1</shutdown_wait_unfinished_queries>
</clickhouse>
`}

var keeperLimits = normalized.File{Name: KeeperLimitsFile, Stock: true, Text: `<clickhouse>
  <keeper_server>
    <http_control>
      <!-- Without a list of handlers, this port also lets anyone read and change every node. -->
      <handlers>
        <rule>
          <handler>
            <type>ready</type>
          </handler>
        </rule>
      </handlers>
    </http_control>
  </keeper_server>
  <logger>
    <count>3</count>
    <size>100M</size>
  </logger>
</clickhouse>
`}

func mendStock(form *normalized.Form) {
	if len(form.Clusters) == 0 {
		return
	}
	form.Common.RemovedStock = removedStock(form)
	for _, files := range [][]normalized.File{form.Common.Files, form.Access.Files, form.HostFiles} {
		for i, file := range files {
			if file.Stock {
				files[i].Text = MendStockFile(file.Name, file.Text)
			}
		}
	}
	for i, file := range form.Inherited {
		form.Inherited[i].Text = MendStockFile(file.Key, file.Text)
	}
	if added := newStock[form.Engine]; !hasFile(form.Common.Files, added.Name) {
		form.Common.Files = append(form.Common.Files, added)
		slices.SortFunc(form.Common.Files, func(a, b normalized.File) int { return strings.Compare(a.Name, b.Name) })
	}
}

func removedStock(form *normalized.Form) []string {
	names := slices.Clone(serverStock[form.Engine])
	for _, file := range form.Inherited {
		name, forServer := strings.CutPrefix(file.Key, "config.d/")
		names = slices.DeleteFunc(names, func(builtIn string) bool { return forServer && builtIn == name })
		if forServer && !file.Absent {
			names = append(names, name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return hasFile(form.Common.Files, name) })
	return slices.Sorted(slices.Values(names))
}

func hasFile(files []normalized.File, name string) bool {
	return slices.ContainsFunc(files, func(file normalized.File) bool { return file.Name == name })
}

var localDetour = regexp.MustCompile(`[ \t]*<prefer_localhost_replica>0</prefer_localhost_replica>\n?`)

// WithoutLocalDetour returns such a profile without the setting that has a host query itself as default,
// past the user's row policies and with inserts that arrive later. It goes when default is closed to hosts.
func WithoutLocalDetour(name, text string) string {
	if path.Base(name) != ProfileFile {
		return text
	}
	return localDetour.ReplaceAllString(text, "")
}

// FullyMended returns such a file with both of these done to it.
func FullyMended(name, text string) string {
	return WithoutLocalDetour(name, MendStockFile(name, text))
}
