.PHONY: demo demo-stop test test-services bench lint crds

GSP := $(or $(CARGO_TARGET_DIR),target)/debug/gsp
TEST_TOOLS := .local/test-tools/bin

demo:
	@hack/tools.sh cluster
	cargo build
	@hack/demo.sh start $(GSP)

demo-stop:
	@hack/demo.sh stop

# ARGS goes to cargo test, as in: make test ARGS='--test cluster drift'
test:
	@hack/tools.sh cluster
	@hack/tools.sh test
	cargo test --no-run
	RUST_TEST_THREADS=4 hack/with-cluster.sh cargo test --no-fail-fast $(ARGS)

# Needs Debian's docker-registry, ceph-mon, ceph-osd and radosgw.
test-services:
	@hack/tools.sh cluster
	cargo test --no-run --test services
	hack/with-cluster.sh cargo test --test services $(ARGS)

bench:
	@hack/tools.sh cluster
	cargo build --release
	@hack/with-cluster.sh hack/bench-form.sh $(subst debug,release,$(GSP))

lint:
	@hack/tools.sh test
	cargo fmt --check
	cargo clippy --all-targets -- -D warnings
	cargo clippy --test services -- -D warnings
	$(TEST_TOOLS)/shellcheck --external-sources .ci/run hack/*.sh
	$(TEST_TOOLS)/ruff check --no-cache tests

crds:
	cargo build
	$(GSP) crds >crds/gsp.io.yaml
