PYTHON ?= python3
BIN := .venv/bin
TYPESCRIPT := clients/typescript
BUNDLE := router/voxroute_router/playground/static/generated
# uv installs everything else, and gets an environment of its own.
UV := .tools/bin/uv
export UV
# Tests start hundreds of processes, and each would compile torch and the rest anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup environments test-tools chromium firefox network-tools demo test test-typescript stubs-typescript bundle-typescript test-frameworks test-playground test-corpus test-fleet test-deploy test-images test-cluster test-agent test-engines test-install test-languages bench bench-avx2 chaos simulate test-chaos lint format reference stubs stubs-go test-go released-contract calibrate homographs

setup: .venv/.installed ## Create .venv with the local stack and the development tools

demo: setup ## Speak one sentence under a tight and a generous budget
	$(BIN)/python -m tools.demo

test: setup ## Run the tests, with real models
	$(BIN)/pytest

# Engines whose pins clash, or that need torch, are tested in these environments.
ENVIRONMENTS := torch qwen3 kokoro
EXTRAS_torch := pocket mms chattts inflect supertonic
EXTRAS_qwen3 := qwen3-torch qwen3-mlx
EXTRAS_kokoro := kokoro-torch kokoro-mlx

environments: setup $(ENVIRONMENTS:%=.venv-%/.installed) ## Create an environment for every engine

test-tools: environments chromium firefox network-tools build/deploy-tools/.installed $(TYPESCRIPT)/node_modules/.installed \
	$(foreach name,chat frameworks languages,.venv-$(name)/.installed) ## Install what the other suites need

test-engines: environments ## Run the conformance suite on every engine and runtime
	$(BIN)/python -m tests.engines $(ONLY)

test-agent: setup .venv-chat/.installed ## Test listening and `talk`, also with Whisper and a real chat model
	$(BIN)/pytest -m agent

test-frameworks: .venv-frameworks/.installed ## Test the LiveKit and Pipecat adapters, and their types
	.venv-frameworks/bin/mypy --cache-dir .mypy_cache/frameworks \
		clients/python/voxroute/livekit.py clients/python/voxroute/pipecat.py
	.venv-frameworks/bin/pytest -m frameworks tests/clients/python/frameworks

test-typescript: setup chromium firefox $(TYPESCRIPT)/node_modules/.installed ## Lint the TypeScript client, then pack, install and test it
	cd $(TYPESCRIPT) && npm run --silent lint && npm run --silent bundle -- ../../build/bundle
	diff -r build/bundle $(BUNDLE) || { echo "The playground's client is stale: run make bundle-typescript."; exit 1; }
	$(BIN)/pytest -m typescript tests/clients/typescript tests/clients/test_going_away.py

stubs-typescript: setup $(TYPESCRIPT)/node_modules/.installed ## Regenerate the TypeScript stubs from proto/
	cd $(TYPESCRIPT) && ../../$(BIN)/buf generate

bundle-typescript: $(TYPESCRIPT)/node_modules/.installed ## Rebuild the browser client that the playground serves
	cd $(TYPESCRIPT) && npm run --silent bundle -- ../../$(BUNDLE)

$(TYPESCRIPT)/node_modules/.installed: $(TYPESCRIPT)/package-lock.json
	cd $(TYPESCRIPT) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

test-go: setup ## Lint the Go client, check its stubs, and test it with the race detector
	rm -rf build/stubs-go
	cd clients/go && ../../$(BIN)/buf generate --output ../../build/stubs-go
	diff -r build/stubs-go/voxroutev1 clients/go/voxroutev1 \
		|| { echo "The Go stubs are stale: run make stubs-go."; exit 1; }
	! gofmt -l clients/go | grep .
	cd clients/go && go mod tidy -diff && go vet -race -tags stack ./... && go test -race .
	$(BIN)/pytest -m go tests/clients/go tests/clients/test_going_away.py

test-corpus: setup ## Transcribe agents' lines, beside the stock libraries
	$(BIN)/pytest -m corpus

test-fleet: setup ## Test processes and their crashes, discovery, draining, security and telemetry
	$(BIN)/pytest -m fleet

test-playground: setup chromium ## Test the playground in headless Chromium
	$(BIN)/pytest -m playground tests/router/playground

chromium: ## Install Chromium with apt, if it is missing
	@{ command -v chromium || command -v chromium-browser; } >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } \
		|| { echo "These tests need Chromium on the PATH. On Debian: sudo apt-get install chromium"; exit 1; }

firefox: ## Install Firefox with apt, and PulseAudio to give it a speaker, if they are missing
	@{ { command -v firefox-esr || command -v firefox; } && command -v pulseaudio; } >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends firefox-esr pulseaudio; } \
		|| { echo "These tests need Firefox and PulseAudio on the PATH. On Debian: sudo apt-get install firefox-esr pulseaudio"; exit 1; }

network-tools: ## Install with apt what faults between machines need, if it is missing
	@which ip ss nft nsenter vde_switch wirefilter >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends iproute2 nftables util-linux vde-switch vde-wirefilter; } \
		|| echo "Faults between machines need root, and on Debian: apt-get install iproute2 nftables vde-switch vde-wirefilter"

test-deploy: setup build/deploy-tools/.installed ## Test the chart, the alerts and the dashboard
	PATH="$(CURDIR)/build/deploy-tools/bin:$$PATH" $(BIN)/pytest -m deploy

test-images: setup ## Build the router and Piper images with buildah, and speak through them
	tools/image_base.sh build/image-base.tar
	$(BIN)/pytest -m images

test-cluster: setup build/deploy-tools/.installed ## Run the chart's Pods on an emulated node, or on the cluster of TEST_KUBECONFIG
	$(if $(TEST_KUBECONFIG),,tools/image_base.sh build/image-base.tar && tools/cluster_node.sh build/cluster-node)
	PATH="$(CURDIR)/build/deploy-tools/bin:$$PATH" $(BIN)/pytest -m cluster --durations 0 tests/cluster

test-install: setup ## Install a wheel and a git URL outside the checkout, and run them
	$(BIN)/pytest -m install

test-languages: .venv-languages/.installed ## Test Kokoro's languages, and its English beside misaki's, in an environment of its own
	.venv-languages/bin/pytest -m languages

BENCH_NEEDS_fidelity := .venv-languages/.installed
BENCH_NEEDS_host := environments
BENCH_NEEDS_speed := .venv-peers/.installed

bench: setup $(foreach name,$(or $(ONLY),fidelity host speed),$(BENCH_NEEDS_$(name))) ## Measure speed, fidelity and memory beside the peers; run nothing else meanwhile
	$(BIN)/python -m tests.benchmarks $(ONLY)

bench-avx2: setup .venv-peers/.installed ## Measure speed and capacity with everything newer than AVX2 hidden
	mkdir -p build && $(CC) -O2 -shared -fPIC -o build/avx2_only.so tests/benchmarks/avx2_only.c
	LD_PRELOAD="$(CURDIR)/build/avx2_only.so" $(BIN)/python -m tests.benchmarks $(or $(ONLY),speed streams)

chaos: setup network-tools ## Put real servers through conversations, faults and overload; run nothing else meanwhile
	$(BIN)/python -m tests.chaos $(ONLY)

simulate: setup ## Run admission and scheduling on a virtual clock, up to 10,000 conversations
	$(BIN)/python -m tests.simulation $(ONLY)

test-chaos: setup network-tools ## Run the same briefly, and judge the outcomes but not the timings
	$(BIN)/python -m tests.chaos --short $(ONLY)

lint: setup ## Check style, types, imports, the protos, and the generated stubs and reference
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against proto/released.binpb
	$(BIN)/buf format --diff --exit-code
	tools/stubs.sh build/stubs
	diff -r -x __pycache__ build/stubs/voxroute/v1 clients/python/voxroute/v1 \
		|| { echo "The stubs are stale: run make stubs."; exit 1; }
	$(BIN)/python -m tools.reference --check

format: setup ## Format the code and the protos
	$(BIN)/ruff format --quiet
	$(BIN)/ruff check --fix --quiet
	$(BIN)/ruff format
	$(BIN)/buf format --write

reference: setup ## Regenerate the reference for settings, errors and metrics from the code
	$(BIN)/python -m tools.reference

stubs: $(UV) ## Regenerate the Python stubs from proto/
	tools/stubs.sh clients/python

stubs-go: setup ## Regenerate the Go stubs from proto/
	rm -rf clients/go/voxroutev1
	cd clients/go && ../../$(BIN)/buf generate

released-contract: setup ## At a release, record proto/ as the contract that lint keeps from breaking
	$(BIN)/buf build --exclude-source-info --output proto/released.binpb

calibrate: .venv-languages/.installed ## Measure Kokoro's voice gains, and fit and validate its predictor
	export VOXROUTE_KOKORO_VOICES="$$(.venv-languages/bin/python -m tools.kokoro_voices)" \
		&& .venv-languages/bin/python -m voxroute_backends.engines.kokoro.calibrate gains \
		&& .venv-languages/bin/python -m voxroute_backends.engines.kokoro.calibrate predictor

homographs: setup ## Fit the homograph model; DATA is the folder with the Wikipedia data's train/
	$(if $(DATA),,$(error Name the data: make homographs DATA=WikipediaHomographData/data))
	$(BIN)/python -m tools.homographs "$(DATA)"

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet --disable-pip-version-check 'uv>=0.13,<0.14'

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --locked --compile-bytecode --extra local --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	touch $@

build/deploy-tools/.installed: tools/deploy_tools.sh
	$< $(@D)
	touch $@

.venv-languages/.installed: pyproject.toml uv.lock | $(UV)
	UV_PROJECT_ENVIRONMENT=.venv-languages $(UV) sync --quiet --locked --inexact \
		--extra local --extra kokoro-ja --extra kokoro-zh --group misaki-english
	touch $@

.venv-chat/.installed: pyproject.toml uv.lock | .venv/.installed
	UV_PROJECT_ENVIRONMENT=.venv-chat $(UV) sync --quiet --locked --python $(BIN)/python \
		--only-group chat-server
	touch $@

# Installed as pip would, within the frameworks' caps, which uv.lock lifts.
FRAMEWORK_PINS := tests/clients/python/frameworks/constraints.txt
.venv-frameworks/.installed: pyproject.toml $(FRAMEWORK_PINS) | .venv/.installed
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --no-config --python $(@D) --constraints $(FRAMEWORK_PINS) \
		--editable '.[router,piper,livekit,pipecat]' --group dev livekit-plugins-openai
	touch $@

.venv-peers/.installed: tests/benchmarks/peers/requirements.txt | .venv/.installed
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --no-config --python $(@D) --requirements $<
	touch $@

.venv-%/.installed: pyproject.toml uv.lock | .venv/.installed
	UV_PROJECT_ENVIRONMENT=.venv-$* $(UV) sync --quiet --locked --python $(BIN)/python \
		--extra router $(EXTRAS_$*:%=--extra %)
	touch $@
