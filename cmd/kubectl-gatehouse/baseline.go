package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook"
	"github.com/gatehouse-operator/gatehouse/webhook/document"
	"github.com/gatehouse-operator/gatehouse/webhook/offline"
	"github.com/gatehouse-operator/gatehouse/webhook/review"
)

// baseline is what the manifests of a plan are compared with.
type baseline struct {
	// of returns what a document would replace, if anything, and what it would depend on.
	of func(doc *document.Document) (*stored.Resource, review.Dependencies, error)
	// vanished are the stored resources that the manifests do not have.
	vanished []*document.Document
}

// identity is a resource's kind, namespace and name.
type identity [3]string

func identityOf(resource *stored.Resource) identity {
	return identity{resource.Kind, resource.Namespace, resource.Name}
}

func byIdentity(documents []*document.Document) map[identity]*document.Document {
	index := map[identity]*document.Document{}
	for _, doc := range documents {
		if doc.Resource != nil {
			index[identityOf(doc.Resource)] = doc
		}
	}
	return index
}

func (p *plugin) baseline(
	command *cobra.Command, chosen planFlags, documents []*document.Document, given review.Dependencies,
) (baseline, error) {
	if len(chosen.from) > 0 {
		return p.fileBaseline(command, chosen.from, byIdentity(documents), given)
	}
	reader, err := p.connect()
	if err != nil {
		return baseline{}, fmt.Errorf("%w (--from compares without one)", err)
	}
	live := baseline{of: func(doc *document.Document) (*stored.Resource, review.Dependencies, error) {
		return liveVersion(command.Context(), p.lookup(command, reader), doc, given)
	}}
	if chosen.prune {
		live.vanished, err = p.prunable(command.Context(), reader, chosen.selector, byIdentity(documents))
	}
	return live, err
}

func (p *plugin) fileBaseline(
	command *cobra.Command, names []string, wanted map[identity]*document.Document, given review.Dependencies,
) (baseline, error) {
	earlier, history, err := p.load(command, names)
	if err != nil && (len(names) > 1 || !errors.Is(err, document.ErrEmpty)) {
		return baseline{}, err
	}
	index, deps := byIdentity(earlier), offline.Applied(history, given)
	files := baseline{of: func(doc *document.Document) (*stored.Resource, review.Dependencies, error) {
		old := index[identityOf(doc.Resource)]
		if old == nil {
			return nil, deps, nil
		}
		if old.Engine() == "" {
			return old.Resource, deps, nil
		}
		resource, err := offline.Stored(old, history)
		return resource, deps, err
	}}
	for _, doc := range earlier {
		if doc.Resource == nil {
			return files, fmt.Errorf("--from: %s", strings.TrimSpace(lines(offline.Locate(doc, doc.Findings, nil))))
		}
		if id := identityOf(doc.Resource); wanted[id] != nil || index[id] != doc {
			continue
		}
		gone := *doc
		if doc.Engine() != "" {
			gone.Resource, err = offline.Stored(doc, history)
			if err != nil {
				return files, err
			}
		}
		files.vanished = append(files.vanished, &gone)
	}
	return files, nil
}

func liveVersion(
	ctx context.Context, lookup webhook.Lookup, doc *document.Document, given review.Dependencies,
) (old *stored.Resource, deps review.Dependencies, err error) {
	if doc.Engine() == "" {
		deps, err = lookup.Configurations(ctx)
		deps.Installation = func(namespace, name string) *normalized.Form {
			return lookup.Installation(ctx, namespace, name)
		}
		return nil, offline.Applied(deps, given), err
	}
	old, err = fetch(ctx, lookup.Reader, doc.Engine(), doc.Resource.Namespace, doc.Resource.Name)
	if err != nil {
		return nil, deps, err
	}
	if old != nil && old.Annotations[keys.RestartedAt] != "" && doc.Resource.Annotations[keys.RestartedAt] == "" {
		// The command restart has set it, and kubectl apply leaves it alone.
		metav1.SetMetaDataAnnotation(&doc.Resource.ObjectMeta, keys.RestartedAt, old.Annotations[keys.RestartedAt])
	}
	request := review.NewRequest(doc.Engine(), doc.Resource, old)
	deps, err = lookup.Defaults(ctx, request)
	if err != nil {
		return nil, deps, err
	}
	if form := review.Admit(request, offline.Applied(deps, given)).Form; form != nil {
		around, err := lookup.Surroundings(ctx, review.NewUpdateCheck(request, form), form)
		if err != nil {
			return nil, deps, err
		}
		deps.Keepers, deps.Namesakes, deps.Installations = around.Keepers, around.Namesakes, around.Installations
		deps.Capacities, deps.OwnClaims = around.Capacities, around.OwnClaims
	}
	return old, offline.Applied(deps, given), nil
}

// prunable returns the installations and Keepers that some manifests do not have, in their namespaces.
func (p *plugin) prunable(
	ctx context.Context, reader client.Reader, selector string, wanted map[identity]*document.Document,
) ([]*document.Document, error) {
	matching, err := labels.Parse(selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	namespaces := sets.New[string]()
	for _, doc := range wanted {
		namespaces.Insert(doc.Resource.Namespace)
	}
	if namespaces.Len() == 0 {
		namespaces.Insert(p.namespace())
	}
	var vanished []*document.Document
	for _, namespace := range sets.List(namespaces) {
		for _, e := range engine.All() {
			list, kind := stored.NewList(e), e.Traits().Kind.Kind
			err := reader.List(ctx, list, client.InNamespace(namespace),
				client.MatchingLabelsSelector{Selector: matching})
			if err != nil {
				return nil, fmt.Errorf("listing each %s: %w", kind, err)
			}
			for _, resource := range stored.Items(list) {
				resource.Kind = kind
				if wanted[identityOf(resource)] == nil {
					vanished = append(vanished, &document.Document{File: "<cluster>", Resource: resource})
				}
			}
		}
	}
	return vanished, nil
}
