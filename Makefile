.PHONY: demo demo-stop image manifests lint audit check test test-oldest test-services test-openstack test-kinds test-pools test-faults test-term soak test-upgrade test-install e2e e2e-day bench fuzz

TARGET := $(or $(CARGO_TARGET_DIR),target)
GSP := $(TARGET)/debug/gsp
TEST_TOOLS := .local/test-tools/bin
VERSION := $(shell sed -n 's/^appVersion: //p' charts/gsp-operator/Chart.yaml)

demo:
	@hack/tools.sh cluster
	cargo build --locked
	@hack/demo.sh start $(GSP)

demo-stop:
	@hack/demo.sh stop

image:
	cargo build --locked --release
	hack/image.sh dist/gsp-operator.tar localhost/gsp-operator:$(VERSION) $(TARGET)/release/gsp operator

manifests:
	@hack/tools.sh cluster
	cargo build --locked
	hack/manifests.sh $(GSP)
	WRITE_REFERENCES=1 cargo test --locked --lib the_references_are_current

lint:
	@hack/tools.sh test
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/src/*.rs
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --features internals --lib --bench compare --test pools --test term --test services --test openstack --test kinds --test e2e --test faults --test upgrade -- -D warnings
	$(TEST_TOOLS)/cargo-deny --locked check licenses sources bans
	$(TEST_TOOLS)/actionlint -shellcheck $(TEST_TOOLS)/shellcheck
	$(TEST_TOOLS)/shellcheck --external-sources .ci/run benches/*.sh hack/*.sh hack/*/*.sh
	$(TEST_TOOLS)/ruff check --no-cache tests hack
	$(TEST_TOOLS)/mypy --strict --cache-dir /dev/null hack
	$(TEST_TOOLS)/biome lint --error-on-warnings src/portal/assets/*.js tests/oidc-provider.cjs
	$(TEST_TOOLS)/node $(TEST_TOOLS)/../lib/node_modules/typescript/bin/tsc --noEmit --strict --allowJs --checkJs --target es2022 --moduleResolution bundler --module es2022 src/portal/assets/*.js

# It downloads the RustSec database.
audit:
	@hack/tools.sh test
	$(TEST_TOOLS)/cargo-deny --locked check advisories

# The tests that need no cluster.
check:
	@hack/tools.sh test
	cargo test --locked --lib --test layers --test manual --test cli --test limits $(ARGS)

# ARGS goes to cargo test, as in: make test ARGS='--test cluster drift'
test:
	@hack/tools.sh cluster test deploy helm3
	cargo test --locked --no-run
	RUST_TEST_THREADS=4 hack/with-cluster.sh cargo test --locked --no-fail-fast $(ARGS)

# The cluster tests, on the oldest Kubernetes that the chart allows.
test-oldest:
	@hack/tools.sh oldest
	KUBERNETES=oldest CLUSTER=oldest $(MAKE) test ARGS='--test cluster $(ARGS)'

# This and e2e need the Debian packages that docs/contributor/testing.md lists.
test-services:
	@hack/tools.sh cluster test deploy web xterm
	cargo test --locked --no-run --test services
	CLUSTER=services OIDC=1 hack/with-cluster.sh cargo test --locked --test services $(ARGS)

# In a network namespace of its own, since OpenStack's services look for the machine's outer address.
test-openstack:
	@hack/tools.sh cluster openstack
	cargo test --locked --no-run --test openstack
	CLUSTER=openstack RUST_TEST_THREADS=3 unshare --map-root-user --net sh -c \
	  'ip link set lo up && hack/openstack.sh with hack/with-cluster.sh cargo test --locked --offline --test openstack $(ARGS)'

# The first run builds six Go programs. They listen on every address, so they get a network namespace.
test-kinds:
	@hack/tools.sh cluster deploy
	hack/controllers-build.sh
	cargo test --locked --no-run --test kinds
	CLUSTER=kinds OWN_NETWORK=1 RUST_TEST_THREADS=3 unshare --map-root-user --net sh -c \
	  'ip link set lo up && hack/with-cluster.sh hack/controllers.sh cargo test --locked --offline --test kinds $(ARGS)'

test-pools:
	@hack/tools.sh cluster mail
	cargo test --locked --no-run --test pools
	CLUSTER=pools SCHEDULER=1 RUST_TEST_THREADS=4 hack/with-cluster.sh cargo test --locked --test pools $(ARGS)

test-faults:
	@hack/tools.sh cluster
	cargo test --locked --no-run --test faults
	CLUSTER=fault RUST_TEST_THREADS=1 hack/with-cluster.sh cargo test --locked --test faults $(ARGS)

test-term:
	@hack/tools.sh cluster
	cargo test --locked --no-run --test term
	CLUSTER=term SCHEDULER=1 hack/with-cluster.sh cargo test --locked --test term -- --nocapture

# The same tests, longer. SEED=N repeats a run's choices.
soak: export SOAK := 1
soak: export SEED := $(or $(SEED),$(shell date +%s))
soak:
	cargo test --locked --lib jinja::tests::promise
	$(MAKE) test-faults test-term

# From the last release's chart and operator to these.
test-upgrade:
	@hack/tools.sh cluster deploy
	hack/released.sh
	cargo test --locked --no-run --test upgrade
	CLUSTER=upgrade CHART=$(CURDIR)/.local/released/0.2.0/charts/gsp-operator hack/with-cluster.sh cargo test --locked --test upgrade $(ARGS)

test-install:
	@hack/tools.sh cluster
	hack/with-cluster.sh hack/try-install.sh

# On a local node, as root; or: make e2e E2E_CONTEXT=kind-kind E2E_REGISTRY=localhost:5001
e2e:
	@hack/tools.sh cluster deploy helm3 postgres web jupyter ml shell xterm
	hack/controllers-build.sh node
	hack/released.sh
	cargo test --locked --no-run --test e2e
	hack/e2e.sh cargo test --locked --offline --test e2e $(ARGS) -- --skip day::

# A member's day in Chromium, through Keycloak and nginx, on the local node. It also needs Maven.
e2e-day:
	@hack/tools.sh cluster deploy web jupyter vscode keycloak xterm
	hack/controllers-build.sh node
	cargo test --locked --no-run --test e2e
	OIDC=keycloak hack/e2e.sh cargo test --locked --offline --test e2e day:: -- --nocapture

# In a network namespace of its own, because Argo CD listens on every address. ARGS names parts, as in ARGS=thousand.
# The part `copy` runs on the local node, and needs root.
bench:
	@hack/tools.sh cluster test deploy helm3 web
	hack/peers-build.sh
	hack/controllers-build.sh
	cargo bench --locked --features internals --bench compare --no-run
ifneq ($(ARGS),copy)
	@unshare --map-root-user --net sh -c 'ip link set lo up && cargo bench --locked -q --offline --features internals --bench compare -- $(ARGS)'
endif
ifeq ($(filter-out copy,$(ARGS)),)
	@hack/e2e.sh benches/copy.sh $(TARGET)/release/gsp 2>.local/copy.log
endif

fuzz:
	hack/fuzz.sh $(or $(SECONDS),300) $(ARGS)
