package document

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

var groups = map[string]string{
	engine.ClickHouse.Traits().Kind.Kind: engine.ClickHouseGroup,
	stored.TemplateKind:                  engine.ClickHouseGroup,
	stored.ConfigurationKind:             engine.ClickHouseGroup,
	engine.Keeper.Traits().Kind.Kind:     engine.KeeperGroup,
}

// isOurs reports whether a document is of one of the four kinds, and finds those that were meant to be.
func isOurs(kind, apiVersion string, findings *finding.List) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	switch want, known := groups[kind]; {
	case known && apiVersion != want+"/v1":
		findings.Add(finding.BadDocument, "apiVersion", "%s is wrong for a %s", finding.Quote(apiVersion), kind).
			Fix("write %s/v1", want)
	case known:
		return true
	case group == engine.ClickHouseGroup || group == engine.KeeperGroup:
		findings.Add(finding.BadDocument, "kind", "%s is not a kind of %s", finding.Quote(kind), group).
			Suggest(kind, slices.Sorted(maps.Keys(groups)))
	}
	return false
}

func checkMetadata(meta *metav1.ObjectMeta, findings *finding.List) {
	// A file may hold what the API server fills in, which is not judged here.
	written := metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, Labels: meta.Labels, Annotations: meta.Annotations,
	}
	complaints := apivalidation.ValidateObjectMeta(&written, true, apivalidation.NameIsDNSSubdomain,
		field.NewPath("metadata"))
	slices.SortFunc(complaints, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	for _, complaint := range complaints {
		if path := finding.Path(complaint.Field); !findings.Covers(path) {
			findings.Add(finding.BadMetadata, path, "%s", finding.Brief(complaint.ErrorBody()))
		}
	}
}
