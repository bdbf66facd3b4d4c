# Each verb does its own set-up. CMake does the building. docs/architecture.md lists the verbs.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
NINJA := cmake --build build --target
PLAYGROUND := js/playground/node_modules

# $(call apt,PACKAGES) installs Debian packages.
SUDO = $(if $(filter 0,$(shell id -u)),,sudo )
apt = { $(SUDO)apt-get update -qq && $(SUDO)apt-get install -y -qq --no-install-recommends $(1); }

.PHONY: all cli native other playground demo bench clean lint format \
        test test-c test-cases test-fuzz test-python test-npm test-integrations test-browser fuzz soak

# ---- Building and running

all: build/build.ninja
	@$(NINJA) all npm
	@cp build/_native.abi3.so python/hutch/_native.abi3.so.new
	@mv python/hutch/_native.abi3.so.new python/hutch/_native.abi3.so

# The hutch command alone.
cli: build/build.ninja
	@$(NINJA) hutch

# The same with the guest as native code under sanitizers, which is quicker to rebuild.
native: build/build.ninja
	@$(NINJA) hutch-native

# The same with another build of the guest, for saves to cross to.
other: build/build.ninja
	@$(NINJA) hutch-other

playground: build/build.ninja $(PLAYGROUND)/.package-lock.json
	@$(NINJA) npm
	@$(PLAYGROUND)/.bin/vite build js/playground --logLevel warn
	@echo "To open it, run this and go to http://127.0.0.1:8000"
	@echo "    $(PYTHON) -m http.server --bind 127.0.0.1 --directory build/playground"

demo: all
	@$(BIN)/python examples/refunds.py

bench: all
	@$(NINJA) journal-cost
	@$(BIN)/python bench/run.py $(BENCH)
	@cd bench && ../$(BIN)/python -m turns

clean:
	rm -rf build $(VENV) python/hutch/*.so

# ---- The quick tests

test: test-c test-cases test-fuzz test-python test-npm

# ONLY=name runs one.
test-c: build/build.ninja
	@$(NINJA) $(if $(ONLY),test_$(ONLY),c_tests)
	@ctest --test-dir build --output-on-failure --no-tests=error -j2 $(if $(ONLY),-R '^$(ONLY)$$')

test-cases: cli native other
	$(BIN)/python tests/run_cases.py --replay-with build/hutch-other
	$(BIN)/python tests/run_cases.py --native

test-fuzz: build/build.ninja
	@$(NINJA) mutate-core mutate-guest
	$(BIN)/python tests/fuzz/run.py quick $(ONLY)

test-python: all other
	$(BIN)/python -m pytest -q

test-npm: all
	@command -v openssl >/dev/null || $(call apt,openssl)
	node --test --test-reporter=spec js/test/*.test.mjs
	$(BIN)/python -m pytest -q tests/npm
	$(BIN)/python tests/run_cases.py --npm

# ---- The tests that install things, or take long

test-integrations: all $(VENV)/.integrations test-browser
	@{ $(BIN)/python -c 'import ctypes; ctypes.CDLL("libcurl.so.4")' && command -v openssl; } >/dev/null 2>&1 || \
	  $(call apt,libcurl4 openssl)
	$(BIN)/python -m pytest -q tests/integrations tests/shipping

test-browser: playground
	@test -n "$$CHROMIUM" || command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
	  $(call apt,chromium)
	node --test --test-reporter=spec js/playground/test/*.test.mjs

# SECONDS of CPU time for each target, or for those in ONLY.
SECONDS ?= 600
fuzz: build/build.ninja
	@test -f "$$(clang -print-file-name=libclang_rt.fuzzer-x86_64.a 2>/dev/null)" || \
	  $(call apt,clang libclang-rt-dev llvm)
	@$(NINJA) mutate-core fuzz_core fuzz_guest
	$(BIN)/python tests/fuzz/run.py long --seconds $(SECONDS) $(ONLY)

# TSAN="RUNS SANDBOXES" sets the length of the second pass.
soak: build/build.ninja
	@$(NINJA) soak soak-tsan
	build/soak 1000000 100000
	build/soak-tsan $(or $(TSAN),100000 10000)

# ---- Style

# FILES="a.c b.py" takes only those.
lint format: build/build.ninja
	@$(NINJA) build.ninja npm-install >/dev/null
	@$(BIN)/python tools/lint.py $@ $(FILES)

# The integrations are type-checked against their frameworks, and the playground against the built package.
lint: $(if $(FILES),$(if $(filter js/playground/%,$(FILES)),playground),$(VENV)/.integrations playground)

# ---- Set-up

$(VENV)/.ready: tools/requirements-dev.txt
	@command -v $(PYTHON) >/dev/null || { echo "To build hutch, first install Python 3.10 or later."; exit 1; }
	@$(PYTHON) tools/deps.py --check
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -r $<
	@echo $(CURDIR)/python > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/hutch.pth"
	@ln -sf $(CURDIR)/build/hutch $(BIN)/hutch
	@printf '#!/bin/sh\nexec "%s" -I -m hutch._mcp "$$@"\n' "$(CURDIR)/$(BIN)/python" > $(BIN)/hutch-mcp
	@chmod +x $(BIN)/hutch-mcp
	@touch $@

$(VENV)/.integrations: tests/integrations/requirements.txt | $(VENV)/.ready
	$(BIN)/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

build/build.ninja: | $(VENV)/.ready
	cmake -S . -B build -G Ninja -DHUTCH_WERROR=ON -DHUTCH_TESTS=ON -DHUTCH_PYTHON=ON \
	      -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python

$(PLAYGROUND)/.package-lock.json: js/playground/package-lock.json
	cd js/playground && npm ci --silent --ignore-scripts --no-audit --no-fund --include=dev
