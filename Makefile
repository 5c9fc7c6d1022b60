# Open3D and pye57 have no build for 3.15 yet.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# Most of what is installed is never imported, so Python is left to compile the rest on first use.
PIP := $(BIN)/pip install --no-compile -c constraints.txt
SERVED := $(BIN)/python -m tests.services
# The tests share two cores, and glibc is slow to hand large arrays back and forth.
QUICKLY := OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=268435456
TOUCHING := $(addprefix tests/apps/,files jobs live retention recordings alerts/test_routing.py \
	crews/test_streams.py operations/test_limits.py operations/test_health.py)
unexport PYTHONDONTWRITEBYTECODE
DATA ?= $(or $(SITEPORTAL_TEST_DATA),../shared/data)

.PHONY: run test pytest slow-tests cluster-tests lint install browser servers mqtt-broker faults contract fuzz hostile soak cameras soak-cameras load million many-alerts walls scans shifts starter starter-excavation starter-tools starter-motion motion-table ablations demo-inputs crawl quantised teaching profile tenfold starts gpu

run: .venv/installed  ## Start the portal. Pass options as in: make run ARGS=--lan
	@exec $(BIN)/siteportal up $(ARGS)

# Both runs of the tests share one new folder of exported models.
test: export TEST_CACHE := $(shell mktemp -u)
test: lint pytest cluster-tests  ## Every check that CI runs

# One process for the live tests, which often wait, and two that use what it leaves.
pytest: .venv/installed-dev browser servers mqtt-broker
	$(QUICKLY) $(SERVED) $(BIN)/pytest -m "not slow" -n 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

slow-tests: .venv/installed-dev browser  ## The few that would take CI past 15 minutes
	$(QUICKLY) $(BIN)/pytest -m slow -n 2 $(ARGS)

# The tests that touch the database, Redis or the store most, again on the cluster's own.
cluster-tests: .venv/installed-dev servers
	$(QUICKLY) SITEPORTAL_TEST_CLUSTER=1 nice $(SERVED) $(BIN)/pytest $(or $(ARGS),$(TOUCHING) -k "not shuffled")

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	nice $(BIN)/mypy
	$(BIN)/lint-imports

crawl: .venv/installed-dev browser  ## Every page in every role, at both widths, light and dark
	SITEPORTAL_TEST_THOROUGH=1 $(BIN)/pytest -s tests/browser/test_pages.py

faults: .venv/installed-dev servers  ## Kill each process, restart each service, fill the disk
	unshare --map-root-user --mount $(BIN)/pytest -s benchmarks/faults.py $(ARGS)

soak: .venv/installed-dev  ## An 8-hour file and a 1 GB upload, with their memory measured
	$(BIN)/pytest -s benchmarks/soak.py

cameras: .venv/installed-dev servers  ## Sixteen live sub-streams, a quarter of them busy
	$(BIN)/pytest -s benchmarks/sixteen_cameras.py

soak-cameras: .venv/installed-dev servers  ## Four 720p cameras for 30 minutes
	$(BIN)/pytest -s benchmarks/four_cameras.py

load: .venv/installed-dev servers  ## Fifty sites, a camera's cost and an idle socket, on a cluster
	$(BIN)/pytest -s benchmarks/many_sites.py $(ARGS)

contract: .venv/installed-dev servers  ## Schemathesis against the API, in both deployments
	$(BIN)/pytest -s benchmarks/contract.py
	SITEPORTAL_TEST_CLUSTER=1 $(SERVED) $(BIN)/pytest -s benchmarks/contract.py

hostile: .venv/installed-dev  ## Small files that claim to be huge, under caps on memory and time
	$(BIN)/pytest benchmarks/hostile_files.py

fuzz: .venv/installed-dev  ## Each of our parsers, for a minute
	$(PIP) -e '.[fuzz]'
	$(BIN)/python -m benchmarks.fuzz $(ARGS)

million: .venv/installed-dev browser  ## Every page and list, with a million spans stored
	$(BIN)/pytest -s benchmarks/million_spans.py

many-alerts: .venv/installed-dev  ## The pages and lists of alerts, with years of them stored
	$(BIN)/pytest -s benchmarks/many_alerts.py

walls: .venv/installed-dev  ## 200 walls, from import to the ZIP of their signed reports
	$(BIN)/pytest -s benchmarks/many_walls.py

scans: .venv/installed-dev browser  ## A scan of 300 frames, and a cloud of 10 million points
	$(BIN)/pytest -s benchmarks/large_scans.py

shifts: .venv/installed-dev  ## An 8-hour file from a wearable, and 30 wearers who stream
	$(BIN)/pytest -s benchmarks/long_shift.py

starter: .venv/installed  ## Train the shipped sound model, and measure its card
	$(BIN)/siteportal train sound $(DATA)/sound/clips --from pretrained --folds 4 \
		--about ml/starters/sound.about.json --out ml/starters/sound

starter-excavation: .venv/installed  ## Train the shipped camera model, and measure its card
	$(BIN)/siteportal train excavation $(DATA)/excavation --from pretrained --hold-out 5 \
		--about ml/starters/excavation.about.json --out .venv/first-round
	$(BIN)/siteportal train excavation $(DATA)/excavation --from .venv/first-round --thorough --steps 2500 \
		--hold-out 5 --rendered --about ml/starters/excavation.about.json --out ml/starters/excavation

starter-tools: .venv/installed  ## Train the shipped tool model, and measure its card
	$(BIN)/siteportal train tools $(DATA)/tools $(DATA)/excavation/negatives --from pretrained \
		--hold-out 5 --leave-out lmo-desk --rendered \
		--about ml/starters/tools.about.json --out ml/starters/tools

starter-motion: .venv/installed  ## Train the shipped wrist model, and measure its card
	$(BIN)/siteportal train motion $(DATA)/motion/lineworkers $(DATA)/motion/umafall --from pretrained \
		--folds 7 --about ml/starters/motion.about.json --out ml/starters/motion

motion-table: .venv/installed  ## The table in docs/motion.md
	$(BIN)/python benchmarks/motion_table.py $(DATA)/motion $(ARGS)

ablations: .venv/installed  ## The table in docs/sound.md
	$(BIN)/python benchmarks/ablations.py $(DATA)/sound/clips $(ARGS)

demo-inputs: .venv/installed  ## Render the demo's video and scan, and train its model of steps
	$(BIN)/python -m ml.simulate.demo apps/overview/demo/inputs

profile: .venv/installed  ## Where a pipeline's time goes, as in: make profile ARGS=sound
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/python -m benchmarks.profiling $(ARGS)

starts: .venv/installed-dev  ## The command and the portal, as new processes
	$(BIN)/pytest -s benchmarks/starting.py

tenfold: .venv/installed  ## What ten times the input costs
	$(BIN)/python -m benchmarks.tenfold

gpu: .venv/installed  ## Each network's speed, memory and error on a GPU
	$(BIN)/python -m benchmarks.gpu

quantised: .venv/installed  ## What 8-bit integers cost the sound model
	$(BIN)/python benchmarks/quantised_sound.py $(DATA)/sound/clips

teaching: .venv/installed  ## A row of the table in docs/teaching.md, as in: make teaching ARGS=sound
	$(BIN)/python -m benchmarks.teaching.$(ARGS) $(DATA) .venv/teaching

install: .venv/installed
	$(BIN)/siteportal export-starters

# apt runs one at a time, even under make -j.
browser: | .venv/system-packages
	@sh scripts/need-package chromium-headless-shell chromium-headless-shell chromium chromium-browser google-chrome "$${SITEPORTAL_TEST_BROWSER:-}"

mqtt-broker: | browser
	@sh scripts/need-package mosquitto mosquitto /usr/sbin/mosquitto

servers: | $(BIN)/pip
	@sh scripts/need-conda "$(CURDIR)/.venv/servers" mediamtx:mediamtx=1.17.1 initdb:postgresql=18 \
		valkey-server:valkey-server weed:seaweedfs=4.18 caddy:caddy docker-compose:docker-compose

$(BIN)/pip: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || { echo "SitePortal needs Python 3.14. Install it, or name it: make PYTHON=/path/to/python"; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/need-package $(notdir $(PYTHON))-venv
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/system-packages .venv/python-packages
	-$(BIN)/siteportal fetch
	@touch $@

.venv/system-packages: pyproject.toml $(BIN)/pip
	@sh scripts/need-libraries
	-@sh scripts/need-fonts
	@touch $@

.venv/python-packages: pyproject.toml constraints.txt $(BIN)/pip
	$(PIP) -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP) -e '.[dev]'
	@touch $@
