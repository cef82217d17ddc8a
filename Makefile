# Every target sets up what it needs, under .dev/. DATA names the folder of real photos.
DATA ?= $(GAM_DATA)
export GAM_DATA := $(abspath $(DATA))
RUN := tools/run
PAGE := .dev/page/node_modules/.bin
CPP = $(shell find cpp_core test -name '*.?pp')

.PHONY: build demo test sanitize package-test lint format bench clean

build: .dev/ready
	$(RUN) tools/colcon-build package .

demo: build
	$(RUN) gamrec demo

test: build
	$(RUN) colcon --log-base .dev/package/log test --paths . --merge-install \
	  --build-base .dev/package/build --install-base .dev/package/install \
	  --return-code-on-test-failure --event-handlers console_direct+

sanitize: .dev/ready
	for kind in address,undefined thread; do \
	  $(RUN) cmake -S cpp_core -B .dev/$$kind -DGAM_SANITIZER=$$kind -DCMAKE_BUILD_TYPE=None \
	    -DCMAKE_CXX_FLAGS="-O1 -g1" -DPython3_EXECUTABLE="$(CURDIR)/.dev/venv/bin/python" \
	    -DGTEST_DIR="$(firstword $(wildcard $(CURDIR)/.dev/venv/src/gtest_vendor /opt/ros/$(ROS_DISTRO)/src/gtest_vendor))" && \
	  $(RUN) cmake --build .dev/$$kind -j $$(nproc) && \
	  setarch -R .dev/$$kind/test_core --gtest_brief=1 || exit 1; \
	done

package-test: .dev/ready
	tools/check-package

bench: build
	$(RUN) python benchmarks --data "$(GAM_DATA)" $(ONLY)

lint: .dev/ready .dev/page/ready
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) clang-format --dry-run --Werror $(CPP)
	$(PAGE)/biome check --error-on-warnings
	$(PAGE)/tsc --project tools/page

format: .dev/ready .dev/page/ready
	$(RUN) ruff format
	$(RUN) clang-format -i $(CPP)
	$(RUN) ruff check --fix
	$(PAGE)/biome check --write

clean:
	rm -rf .dev

.dev/ready: tools/setup-environment tools/ros-wheels.lock tools/requirements-dev.txt \
    tools/requirements-library.txt
	tools/setup-environment
	touch $@

# Only the checkers of the studio's page need Node.js.
.dev/page/ready: tools/page/package.json .dev/ready
	mkdir -p .dev/page
	cp $< .dev/page
	npm install --prefix .dev/page --no-package-lock --no-audit --no-fund
	touch $@
