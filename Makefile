# SANITIZE=address (with undefined behaviour) or SANITIZE=thread builds into a folder of its own, and so does
# ISA=sse2, avx2 or avx512f, which pins the kernels to one instruction set.
BUILD := build$(addprefix /,$(SANITIZE))$(addprefix /,$(ISA))

CFLAGS ?= -O2 -g
LANGUAGE := -std=c17 -D_GNU_SOURCE -I. -isystem /usr/include/postgresql -fopenmp-simd
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
# No contraction, so that every instruction set rounds alike. The other two let sqrtf and selects be vectorised.
NUMERICS := -ffp-contract=off -fno-math-errno -fno-trapping-math
SANITIZE_address := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZE_fuzzer := $(SANITIZE_address) -fsanitize=fuzzer-no-link -Wno-pass-failed
SANITIZE_thread := -fsanitize=thread
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(NUMERICS) -pthread $(SANITIZE_$(SANITIZE)) \
	$(if $(ISA),-DSF_PINNED_ISA='"$(ISA)"') $(CPPFLAGS) $(CFLAGS)
CORE_LIBS = -lexpat -lisal -ljansson -lpng -lz -lm
SERVICE_LIBS = -lmicrohttpd -lsodium -luv -lsqlite3

sources = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
CORE := $(call sources,core,*.c)
SERVICE := $(filter-out server/main.c,$(call sources,api server,*.c))
SUITES := $(call sources,tests,test_*.c)
SUPPORT := $(call sources,tests/support,*.c)
C_FILES := $(call sources,core api server tests docs,*.[ch])
PEER_FILES := $(wildcard tests/accept/peers/*.cpp tests/accept/peers/*.h)
PYTHON_FILES = $(call sources,scripts tests docs,*.py)
SHELL_FILES = $(shell grep -rlE '^.!/bin/(ba)?sh' .ci scripts tests docs)
DASHBOARD_FILES := $(call sources,server/dashboard,*.*)

# The dashboard's packages and bundles, which every build shares.
WEB := build/dashboard
WEB_TOOLS := $(WEB)/node_modules/.bin
NPM_FLAGS := --ignore-scripts --no-audit --no-fund --prefer-offline --loglevel=error
ESBUILD := NODE_PATH=$(WEB)/node_modules $(WEB_TOOLS)/esbuild --bundle --format=esm --target=es2022 --tsconfig-raw={} \
	--log-level=warning
BIOME_FLAGS := --config-path .ci/biome.json server/dashboard tests/browser

# The system's own, which is the one that sees its packages.
PYTHON ?= /usr/bin/python3
PYTEST = $(PYTHON) -B -m pytest $(if $(ONLY),-k '$(ONLY)')
# More than two cores would suggest, as these tests mostly wait.
E2E_PROCESSES ?= 3
BLACK_FLAGS := --quiet --line-length 120
# Every core, unless the caller chose a number of jobs.
PARALLEL = --silent --output-sync=target $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all run test unit e2e soak bench browser browser-scripts fuzz lint lint-c lint-dashboard lint-peers lint-scripts lint-spec format clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/scanfit $(BUILD)/libscanfit.a

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/server/routes/about.o: openapi.yaml $(WEB)/dashboard.js $(WEB)/dashboard.css $(DASHBOARD_FILES)
$(BUILD)/obj/core/sctnet/weights.o: core/sctnet/shipped.sctnet

$(WEB)/package-lock.json: server/dashboard/package-lock.json server/dashboard/package.json
	@mkdir -p $(@D)
	cp $^ $(@D)
	cd $(@D) && npm ci $(NPM_FLAGS)

# The generator's own types for a path's enum do not check.
$(WEB)/openapi.ts: openapi.yaml $(WEB)/package-lock.json
	{ echo '// @ts-nocheck'; $(WEB_TOOLS)/openapi-typescript $< --default-non-nullable=false --enum-values; } >$@

$(WEB)/dashboard.js: server/dashboard/main.ts $(DASHBOARD_FILES) $(WEB)/openapi.ts
	$(ESBUILD) --alias:openapi=./$(WEB)/openapi.ts --minify $< --outfile=$@

$(WEB)/dashboard.css: server/dashboard/style.css $(WEB)/package-lock.json
	$(ESBUILD) --minify $< --outfile=$@

$(BUILD)/libscanfit.a: $(call objects,$(CORE))
$(BUILD)/libservice.a: $(call objects,$(SERVICE))
$(BUILD)/libsupport.a: $(call objects,$(SUPPORT))
$(BUILD)/%.a:
	@rm -f $@
	$(AR) rcs $@ $^

# From objects, as an archive would hide a name that is defined twice.
$(BUILD)/scanfit: $(call objects,server/main.c $(SERVICE) $(CORE))
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -o $@ $(SERVICE_LIBS) $(CORE_LIBS)

# The core's suites link nothing of the service, which keeps the dependency one way.
$(BUILD)/tests/core/%: $(BUILD)/obj/tests/core/%.o $(BUILD)/libsupport.a $(BUILD)/libscanfit.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -o $@ $(shell pkg-config --libs check) $(CORE_LIBS)

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libservice.a $(BUILD)/libscanfit.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $^ -o $@ $(shell pkg-config --libs check) $(SERVICE_LIBS) $(CORE_LIBS)

# The reference compressor checks the streaming LZF decoder.
$(BUILD)/tests/core/formats/test_binary: CORE_LIBS += -llzf

ALLOCATORS := malloc calloc realloc reallocarray posix_memalign strdup asprintf
$(BUILD)/tests/core/test_allocations: CORE_LIBS += $(ALLOCATORS:%=-Wl,--wrap=%)

run:
	@scripts/setup build run
	@scripts/setup-laszip || true
	@$(MAKE) $(PARALLEL) all
	@scripts/demo $(BUILD)/scanfit

.PHONY: install uninstall deb test-packaging
PREFIX ?= /usr/local
VERSION = $(shell sed -n 's/^.define SF_VERSION "\(.*\)"/\1/p' core/scanfit.h)
INSTALLED := bin/scanfit include/scanfit.h lib/libscanfit.a lib/pkgconfig/scanfit.pc lib/systemd/system/scanfit.service
installed = '$(DESTDIR)$(PREFIX)/$(1)'
fill_in = sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(CORE_LIBS)|' scripts/package/$(notdir $(1)).in \
	| install -D -m 644 /dev/stdin $(call installed,$(1))

install: all
	$(if $(filter /%,$(PREFIX)),,$(error PREFIX must be an absolute path))
	install -D $(BUILD)/scanfit $(call installed,bin/scanfit)
	install -D -m 644 core/scanfit.h $(call installed,include/scanfit.h)
	install -D -m 644 $(BUILD)/libscanfit.a $(call installed,lib/libscanfit.a)
	$(call fill_in,lib/pkgconfig/scanfit.pc)
	$(call fill_in,lib/systemd/system/scanfit.service)

uninstall:
	rm -f $(foreach file,$(INSTALLED),$(call installed,$(file)))

deb:
	@scripts/setup build deb
	@rm -rf $(BUILD)/deb
	@$(MAKE) $(PARALLEL) install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/scanfit
	@scripts/package/build-deb $(BUILD)/deb $(VERSION) $(BUILD)

# Installs, the package and the image. It needs root, for the image's sake.
test-packaging:
	@scripts/setup build run test deb packaging
	@$(MAKE) $(PARALLEL) all
	$(PYTEST) tests/packaging

# Every test in every build, or with SANITIZE in that one. The browser's need only the plain build.
test:
	@scripts/setup build run test
	@scripts/setup-laszip || true
	@scripts/setup-seaweedfs || true
	@scripts/with-s3 $(MAKE) --silent test-each-build
	@$(if $(SANITIZE),,$(MAKE) --silent browser)

.PHONY: test-each-build
test-each-build:
	@for sanitizer in $(or $(SANITIZE),'' address thread); do \
		echo "Testing the $${sanitizer:-plain} build"; \
		$(MAKE) $(PARALLEL) unit e2e SANITIZE=$$sanitizer || exit 1; \
	done

# It is slow under ThreadSanitizer, and starts no thread.
SKIPPED_thread := tests/core/sctnet/test_gradients

# ONLY=word runs the suites whose path holds that word, or the end-to-end tests whose name does.
unit: $(foreach suite,$(filter-out $(SKIPPED_$(SANITIZE)),$(SUITES:.c=)),$(if $(findstring $(or $(ONLY),/),$(suite)),$(BUILD)/$(suite).run))

ON_POSTGRES_TOO := test_overlap test_stores test_tokens test_upload_store
%.run: %
	@$(BESIDE) $<
	@$(if $(filter $(notdir $<),$(ON_POSTGRES_TOO)),SCANFIT_TEST_ON_POSTGRES=1 scripts/with-postgres $<)

%/test_blobs.run: BESIDE = scripts/with-s3

# The independent readers that come from npm.
build/readers/package.json: tests/e2e/readers/package.json
	@mkdir -p $(@D)
	cp $< $@
	cd $(@D) && npm install $(NPM_FLAGS)

e2e: $(BUILD)/scanfit build/readers/package.json
	SCANFIT_BINARY=$< $(PYTEST) --numprocesses $(E2E_PROCESSES) tests/e2e

# Long runs that try the promises to operators. SIZE=small runs them in seconds.
soak: $(BUILD)/scanfit
	@scripts/setup test
	@scripts/setup-seaweedfs
	SCANFIT_BINARY=$< SIZE=$(SIZE) $(PYTEST) --capture=no tests/soak

# Rewrites the tables of docs/benchmarks.md, so keep the machine idle. DATA names the folder of public scans.
bench:
	@scripts/setup build run test bench
	@scripts/setup-laszip || true
	@$(MAKE) $(PARALLEL) all browser-scripts
	PYTHONPATH=tests/accept:tests/e2e $(PYTHON) -B tests/bench/bench.py $(if $(ONLY),--only $(ONLY)) \
		$(if $(DATA),--data '$(DATA)') $(if $(SEED),--seed $(SEED)) $(if $(filter small,$(SIZE)),--quick)

browser-scripts: $(WEB)/package-lock.json
	@scripts/setup browser
	$(ESBUILD) --platform=node --target=node18 --external:playwright-core --outdir=$(WEB)/tests \
		tests/browser/test_*.ts tests/browser/time_*.ts

browser: $(BUILD)/scanfit browser-scripts
	for test in $(WEB)/tests/test_*.js; do SCANFIT_BINARY=$< node $$test || exit 1; done

lint:
	@scripts/setup build test lint
	@$(MAKE) $(PARALLEL) --keep-going lint-scripts lint-spec lint-dashboard lint-peers lint-c

# Fuzzes each reader in turn, from the tests' samples. What it finds is left in build/fuzzer/.
DESIGN_READERS := stp ifc pcf stl obj glb
READERS ?= ply pcd las laz e57 ptx npy png txt gz $(DESIGN_READERS)
FUZZ_SECONDS ?= 180
fuzz:
	@scripts/setup build fuzz
	@scripts/setup-laszip || true
	$(MAKE) SANITIZE=fuzzer CC=clang $(addprefix fuzz-,$(READERS))

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/libscanfit.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -fsanitize=fuzzer $^ -o $@ $(CORE_LIBS)

fuzz-%: $(BUILD)/fuzz_cloud
	@mkdir -p $(BUILD)/corpus/$* && cp tests/core/formats/samples/*.$* $(BUILD)/corpus/$*
	$< --reader=$* -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=30 -artifact_prefix=$(BUILD)/$*- \
		$(BUILD)/corpus/$*

$(addprefix fuzz-,$(DESIGN_READERS)): fuzz-%: $(BUILD)/fuzz_prior
	@mkdir -p $(BUILD)/corpus/$* && cp tests/core/priors/samples/*.$* $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=120 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*

# A third of the analyser's usual steps for each function. Numeric loops use up any number, which doubled lint's time.
ANALYSIS ?= -Xclang -analyzer-config -Xclang max-nodes=75000

# A stamp for each file, so that lint runs in parallel and only on what changed.
build/lint/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(ALL_CFLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(ANALYSIS) 2>/dev/null
	@touch $@

# The examples include the header by its installed name.
build/lint/docs/%.ok: CPPFLAGS += -Icore

lint-c: $(patsubst %.c,build/lint/%.ok,$(filter %.c,$(C_FILES)))
	clang-format --dry-run --Werror $(C_FILES)

# With cppcheck, which unlike clang-tidy needs neither CGAL nor PCL.
lint-peers:
	clang-format --dry-run --Werror $(PEER_FILES)
	cppcheck --quiet --language=c++ --enable=warning,performance,portability --error-exitcode=1 $(PEER_FILES)

lint-scripts:
	black --check --diff $(BLACK_FLAGS) $(PYTHON_FILES)
	flake8 --max-line-length 120 --extend-ignore E203 $(PYTHON_FILES)
	shellcheck $(SHELL_FILES)

lint-dashboard: $(WEB)/openapi.ts
	$(WEB_TOOLS)/biome ci --error-on-warnings $(BIOME_FLAGS)
	$(WEB_TOOLS)/tsc --project server/dashboard

lint-spec:
	REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true \
		npx --yes --prefer-offline --loglevel=error @redocly/cli@1.34.5 lint --config .ci/redocly.yaml openapi.yaml

format: $(WEB)/package-lock.json
	$(WEB_TOOLS)/biome check --write --linter-enabled=false $(BIOME_FLAGS)
	clang-format -i $(C_FILES) $(PEER_FILES)
	black $(BLACK_FLAGS) $(PYTHON_FILES)

clean:
	rm -rf build

# Lint's only for lint, which may be writing them beside another make.
-include $(shell find $(BUILD)/obj $(if $(findstring lint,$(MAKECMDGOALS)),build/lint) -name '*.d' 2>/dev/null)
