# Everything that is downloaded or built goes into .local.
LOCAL := $(CURDIR)/.local
BIN := $(LOCAL)/bin

CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT_VERSION := 2.12.2
CONTROLLER_GEN := $(LOCAL)/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
GOLANGCI_LINT := $(LOCAL)/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

VERSION ?= $(shell git describe --tags 2>/dev/null || echo dev)
COMMIT ?= $(shell git rev-parse --short HEAD 2>/dev/null)
RELEASE := github.com/gatehouse-operator/gatehouse/cmd/internal/release
LDFLAGS := -X $(RELEASE).version=$(VERSION) -X $(RELEASE).commit=$(COMMIT)
TESTFLAGS ?=
FUZZTIME ?= 30s

.PHONY: help build demo run test test-engine fuzz lint generate check-generated catalogue control-plane engine

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' Makefile

build: ## Build both services and the kubectl plugin into .local/bin.
	go build -ldflags '$(LDFLAGS)' -o $(BIN)/ ./cmd/...

demo: build control-plane $(BIN)/local ## Show a refusal and an installation on a throwaway control plane.
	@exec $(BIN)/local --state $(LOCAL)/demo -- bash test/demo.sh

run: build control-plane $(BIN)/local ## Run both services until interrupted. USE_EXISTING_CLUSTER=true uses $KUBECONFIG.
	@exec $(BIN)/local --state $(LOCAL)/run --kubeconfig-out $(LOCAL)/kubeconfig

test: control-plane ## Run the unit, golden, property and envtest suites.
	go test -p 1 -timeout 30m $(TESTFLAGS) ./...

test-engine: engine ## Load every rendered configuration into a real ClickHouse engine. Needs npm.
	go test -tags engine $(TESTFLAGS) ./test/engine

fuzz: ## Fuzz the decoder and the settings parser, for FUZZTIME each.
	go test ./webhook/review -run '^$$' -fuzz FuzzSpec -fuzztime $(FUZZTIME)
	go test ./webhook/review -run '^$$' -fuzz FuzzSettings -fuzztime $(FUZZTIME)

lint: $(GOLANGCI_LINT) ## Run go vet and golangci-lint.
	go vet -tags engine ./...
	$(GOLANGCI_LINT) run

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs, RBAC, the webhook configuration and the references.
	$(CONTROLLER_GEN) object paths=./api/...
	$(CONTROLLER_GEN) crd paths=./api/clickhouse/... paths=./api/keeper/... output:crd:dir=config/crd
	$(CONTROLLER_GEN) webhook rbac:roleName=gatehouse-webhook,fileName=webhook.yaml paths=./webhook output:webhook:dir=config/webhook output:rbac:dir=config/rbac
	$(CONTROLLER_GEN) rbac:roleName=gatehouse-reconciler,fileName=reconciler.yaml paths=./reconciler output:rbac:dir=config/rbac
	go run ./test/cmd/docs

check-generated: ## Fail if make generate would change anything.
	@sum() { find api config docs -type f | sort | xargs cksum; }; before=$$(sum); $(MAKE) -s generate; \
	[ "$$before" = "$$(sum)" ] || { echo "Generated files were out of date; commit these:"; git status --short api config docs; exit 1; }

catalogue: engine ## Read the names of settings from a real ClickHouse engine. Needs npm.
	go run ./test/cmd/catalogue

control-plane:
	@bash test/controlplane/install.sh $(LOCAL)

engine:
	@bash test/chdb/install.sh $(LOCAL)
	go build -o $(BIN)/chdb ./test/cmd/chdb

.PHONY: $(BIN)/local
$(BIN)/local:
	go build -o $@ ./test/cmd/local

$(CONTROLLER_GEN):
	GOBIN=$(@D) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(GOLANGCI_LINT):
	{ command -v micromamba >/dev/null && micromamba create -y -q -p $(dir $(@D)) -c conda-forge golangci-lint=$(GOLANGCI_LINT_VERSION); } || \
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
