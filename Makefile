# Everything that is downloaded or built goes into .local.
LOCAL := $(CURDIR)/.local
BIN := $(LOCAL)/bin
DIST := $(LOCAL)/dist

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := 2.12.2
HELM_VERSION := 4.2.0
KUSTOMIZE_VERSION := 5.8.1
GORELEASER_VERSION := 2.11.2
ACTIONLINT_VERSION := 1.7.12
CONTROLLER_GEN := $(LOCAL)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(LOCAL)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint
HELM := $(LOCAL)/helm-$(HELM_VERSION)/bin/helm
KUSTOMIZE := $(LOCAL)/kustomize-$(KUSTOMIZE_VERSION)/bin/kustomize
GORELEASER := $(LOCAL)/goreleaser-$(GORELEASER_VERSION)/bin/goreleaser
ACTIONLINT := $(LOCAL)/actionlint-$(ACTIONLINT_VERSION)/bin/actionlint

VERSION ?= $(shell git describe --tags 2>/dev/null || echo dev)
COMMIT ?= $(shell git rev-parse --short HEAD 2>/dev/null)
RELEASE := github.com/gatehouse-operator/gatehouse/cmd/internal/release
LDFLAGS := -X $(RELEASE).version=$(VERSION) -X $(RELEASE).commit=$(COMMIT)
TESTFLAGS ?=
FUZZTIME ?= 30s
E2EFLAGS ?=
BENCHFLAGS ?=
HISTORIES ?= 2000
SEED ?= 1

# Helm takes only a semantic version for a chart, and a tag has no plus sign.
CHART_VERSION := $(or $(shell echo '$(VERSION)' | sed -nE 's/^v?((0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?)$$/\1/p'),0.0.0-dev)
CHART := $(DIST)/gatehouse-$(CHART_VERSION).tgz
TAG ?= $(subst +,_,$(VERSION))
REGISTRY ?=
WEBHOOK_IMAGE ?= $(REGISTRY:%=%/)gatehouse-webhook
RECONCILER_IMAGE ?= $(REGISTRY:%=%/)gatehouse-reconciler
# For the plugin, such as "linux/amd64 darwin/arm64 windows/amd64".
PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
BUILDXFLAGS ?= $(if $(REGISTRY),--platform linux/amd64 --platform linux/arm64 --push,--load)
NAMESPACE := gatehouse-system
HELMFLAGS ?= --wait

.PHONY: help build demo run test test-unit test-engine test-fake-keeper simulate fuzz lint generate check-generated catalogue control-plane engine
.PHONY: try try-down release snapshot e2e bench bench-fleet bench-pods dist chart install-file plugin images deploy undeploy helm kustomize promtool

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' Makefile

build: ## Build both services and the kubectl plugin into .local/bin.
	go build -ldflags '$(LDFLAGS)' -o $(BIN)/ ./cmd/...

try: build control-plane chart ## Start a local cluster with Gatehouse and ClickHouse, run a query, and leave it up.
	@bash test/tools/try.sh $(CHART) $(LOCAL)/try

try-down: ## Remove that cluster, with its data.
	@bash test/support/cluster.sh $(LOCAL)/try/try down

demo: build control-plane $(BIN)/local ## Show a refusal and an installation on a throwaway control plane.
	@exec $(BIN)/local --state $(LOCAL)/demo -- bash test/tools/demo.sh

run: build control-plane $(BIN)/local ## Run both services until interrupted. USE_EXISTING_CLUSTER=true uses $KUBECONFIG.
	@exec $(BIN)/local --state $(LOCAL)/run --kubeconfig-out $(LOCAL)/kubeconfig

test-unit: ## Run the tests of the pure packages, which need nothing but Go.
	go test $(TESTFLAGS) ./api/... ./cmd/... ./reconciler/... ./webhook/... ./test/style

test: control-plane helm kustomize promtool ## Run the unit, golden, property, simulation, envtest and packaging suites.
	go test -timeout 30m $(TESTFLAGS) $$(go list ./... | grep -v /test/integration)
	go tool ginkgo --procs 4 --timeout 30m $(TESTFLAGS) ./test/integration

test-engine: engine ## Try rendered configuration and SQL on a real ClickHouse engine. Needs npm, apt-get and a JDK.
	@bash test/support/fakekeeper/install.sh $(LOCAL)
	go test -tags engine $(TESTFLAGS) ./test/engine

test-fake-keeper: ## Test the stand-in for Keeper itself, after a change to it. Needs apt-get and a JDK.
	@bash test/support/fakekeeper/install.sh $(LOCAL)
	go test -tags e2e $(TESTFLAGS) ./test/support/fakekeeper

simulate: ## Drive the plan through HISTORIES random histories of each kind, from SEED on.
	go test ./test/simulation -timeout 0 -v -histories $(HISTORIES) -seed $(SEED)

e2e: control-plane chart ## Install the chart and test it on real pods.
	bash test/e2e/run.sh $(E2EFLAGS)

bench: export BENCH_FIGURES := $(LOCAL)/bench/figures.md
bench: ## Run bench-fleet and bench-pods, and print one table.
	@mkdir -p $(dir $(BENCH_FIGURES)) && rm -f $(BENCH_FIGURES)
	@$(MAKE) -k -j1 bench-pods bench-fleet; status=$$?; cat $(BENCH_FIGURES); exit $$status

bench-fleet: build control-plane ## Measure admission, and up to 1,000 hosts and installations on simulated pods.
	bash test/bench/run.sh $(BENCHFLAGS)

bench-pods: control-plane chart ## Measure everyday changes on real pods, against bare StatefulSets.
	bash test/e2e/run.sh --ginkgo.label-filter=bench

fuzz: ## Fuzz the decoder, the settings parser and the quoting of SQL, for FUZZTIME each.
	go test ./webhook/review -run '^$$' -fuzz FuzzSpec -fuzztime $(FUZZTIME)
	go test ./webhook/review -run '^$$' -fuzz FuzzSettings -fuzztime $(FUZZTIME)
	go test ./reconciler/clickhouse -run '^$$' -fuzz FuzzQuotedText -fuzztime $(FUZZTIME)

# Its results name files by their full paths, so a cache that another clone has filled gives false findings.
lint: export GOLANGCI_LINT_CACHE ?= $(dir $(shell go env GOCACHE))golangci-lint$(CURDIR)
lint: $(GOLANGCI_LINT) $(ACTIONLINT) ## Run go vet, golangci-lint and actionlint.
	$(ACTIONLINT)
	go vet -tags engine,e2e,bench ./...
	$(GOLANGCI_LINT) run

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs, RBAC, the webhook configuration and the references.
	$(CONTROLLER_GEN) object paths=./api/...
	$(CONTROLLER_GEN) crd paths=./api/clickhouse/... paths=./api/keeper/... paths=./api/backup/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) webhook rbac:roleName=gatehouse-webhook,fileName=webhook.yaml paths=./webhook output:webhook:dir=config/webhook output:rbac:dir=config/rbac
	$(CONTROLLER_GEN) rbac:roleName=gatehouse-reconciler,fileName=reconciler.yaml paths=./reconciler output:rbac:dir=config/rbac
	go run ./test/tools/docs

check-generated: ## Fail if make generate would change anything.
	@sum() { find api config docs -type f | sort | xargs cksum; }; before=$$(sum); $(MAKE) -s generate; \
	[ "$$before" = "$$(sum)" ] || { echo "Generated files were out of date; commit these:"; git status --short api config docs; exit 1; }

catalogue: engine ## Read the names of settings from a real ClickHouse engine. Needs npm.
	go run ./test/tools/catalogue

dist: chart install-file plugin ## Build the chart, the install file and the plugin into .local/dist.

# The chart is packaged from a copy, whose values name the images in REGISTRY.
chart: helm ## Package the Helm chart into .local/dist.
	@rm -rf $(LOCAL)/chart && cp -RL config/chart $(LOCAL)/chart
	@sed -e 's|repository: gatehouse-webhook$$|repository: $(WEBHOOK_IMAGE)|' \
	     -e 's|repository: gatehouse-reconciler$$|repository: $(RECONCILER_IMAGE)|' config/chart/values.yaml >$(LOCAL)/chart/values.yaml
	$(HELM) package $(LOCAL)/chart --version $(CHART_VERSION) --app-version $(TAG) --destination $(DIST)

install-file: kustomize
	@mkdir -p $(DIST)
	$(KUSTOMIZE) build config --output $(DIST)/base.yaml
	sed -e 's|image: gatehouse-webhook:dev$$|image: $(WEBHOOK_IMAGE):$(TAG)|' \
	    -e 's|image: gatehouse-reconciler:dev$$|image: $(RECONCILER_IMAGE):$(TAG)|' $(DIST)/base.yaml >$(DIST)/gatehouse.yaml
	@rm $(DIST)/base.yaml

plugin:
	set -e; for platform in $(PLATFORMS); do \
	  os=$${platform%/*} arch=$${platform#*/}; \
	  CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o $(DIST)/$$os-$$arch/ ./cmd/kubectl-gatehouse; \
	done

RELEASER = VERSION=$(VERSION) CHART_VERSION=$(CHART_VERSION) $(GORELEASER) release --clean
release: images chart install-file $(GORELEASER) ## Publish the tag at HEAD: the images to REGISTRY, and the rest to GitHub.
	$(RELEASER)
	cp $(LOCAL)/release/krew/gatehouse.yaml $(LOCAL)/release/krew.yaml
	gh release upload $(VERSION) $(LOCAL)/release/krew.yaml

snapshot: chart install-file $(GORELEASER) ## Build a release's files for Linux on amd64 into .local/release, and publish nothing.
	$(RELEASER) --snapshot

BUILDX = docker buildx build $(BUILDXFLAGS) --build-arg VERSION=$(VERSION) --build-arg COMMIT=$(COMMIT)
images: ## Build both images with docker buildx. With REGISTRY, push them for amd64 and arm64.
	$(BUILDX) --target webhook --tag $(WEBHOOK_IMAGE):$(TAG) .
	$(BUILDX) --target reconciler --tag $(RECONCILER_IMAGE):$(TAG) .

deploy: chart ## Install or upgrade the chart in the cluster in $KUBECONFIG, with the images in REGISTRY.
	$(HELM) upgrade --install gatehouse $(CHART) --namespace $(NAMESPACE) --create-namespace $(HELMFLAGS)

undeploy: helm ## Remove what deploy installed, but keep the CRDs, the databases and their data.
	$(HELM) uninstall gatehouse --namespace $(NAMESPACE) --ignore-not-found

# The links give tests a path without a version.
helm: $(HELM)
	@mkdir -p $(BIN) && ln -sf $(HELM:$(LOCAL)/%=../%) $(BIN)/helm

kustomize: $(KUSTOMIZE)
	@mkdir -p $(BIN) && ln -sf $(KUSTOMIZE:$(LOCAL)/%=../%) $(BIN)/kustomize

# Neither Go nor conda-forge installs this one, so it comes from the PATH or from Debian.
promtool:
	@mkdir -p $(BIN) && own=$$(command -v promtool || { bash test/support/node/debian.sh $(LOCAL)/prometheus prometheus && \
	  echo $(LOCAL)/prometheus/usr/bin/promtool; }) && { [ "$$own" = $(BIN)/promtool ] || ln -sf "$$own" $(BIN)/promtool; }

control-plane:
	@bash test/support/controlplane/install.sh $(LOCAL)

engine:
	@bash test/support/chdb/install.sh $(LOCAL)
	go build -o $(BIN)/chdb ./test/support/cmd/chdb

.PHONY: $(BIN)/local
$(BIN)/local:
	go build -o $@ ./test/tools/local

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

# Takes a package of conda-forge, and the Go package to build where that cannot be had.
define install
{ command -v micromamba >/dev/null && micromamba create -y -q -p $(dir $(@D)) -c conda-forge $(1); } || \
GOBIN=$(@D) go install $(2)
endef

$(GOLANGCI_LINT):
	$(call install,golangci-lint=$(GOLANGCI_LINT_VERSION),github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION))

$(HELM):
	$(call install,kubernetes-helm=$(HELM_VERSION),helm.sh/helm/v4/cmd/helm@v$(HELM_VERSION))

$(KUSTOMIZE):
	$(call install,kustomize=$(KUSTOMIZE_VERSION),sigs.k8s.io/kustomize/kustomize/v5@v$(KUSTOMIZE_VERSION))

$(GORELEASER):
	$(call install,goreleaser=$(GORELEASER_VERSION),github.com/goreleaser/goreleaser/v2@v$(GORELEASER_VERSION))

$(ACTIONLINT):
	$(call install,actionlint=$(ACTIONLINT_VERSION),github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION))
