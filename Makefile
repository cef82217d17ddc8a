# Every target sets up what it needs, under .dev/. DATA names the folder of real photos.
DATA ?= $(GAM_DATA)
export GAM_DATA := $(abspath $(DATA))
RUN := tools/run
PAGE := .dev/page/node_modules/.bin
CPP = $(shell find cpp_core test -name '*.?pp')

.PHONY: build demo test sanitize arm-test package-test humble-test lint format bench clean

build: .dev/ready
	@tools/step "Building gam_recognition" $(RUN) tools/colcon-build package .

demo: build
	@$(RUN) gamrec demo

test: build
	$(RUN) colcon --log-base .dev/package/log test --paths . --merge-install \
	  --build-base .dev/package/build --install-base .dev/package/install \
	  --return-code-on-test-failure --event-handlers console_direct+

sanitize: .dev/ready
	for kind in address,undefined thread; do \
	  $(RUN) tools/build-core-tests $$kind "-O1 -g1 -fsanitize=$$kind -fno-sanitize-recover=all" && \
	  setarch -R .dev/$$kind/test_core --gtest_brief=1 || exit 1; \
	done

# Needs g++-aarch64-linux-gnu and qemu-user.
arm-test: .dev/ready
	CXX=aarch64-linux-gnu-g++ $(RUN) tools/build-core-tests arm "-O2" \
	  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
	qemu-aarch64 -L /usr/aarch64-linux-gnu .dev/arm/test_core --gtest_brief=1

package-test:
	tools/check-package

humble-test:
	PYTHON=$${PYTHON:-python3.10} tools/check-package --humble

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
	@tools/setup-environment
	@touch $@

# Only the checkers of the studio's page need Node.js.
.dev/page/ready: tools/page/package.json .dev/ready
	@mkdir -p .dev/page && cp $< .dev/page
	@tools/step "Installing the page's checkers" npm install --prefix .dev/page --no-package-lock --no-audit
	@touch $@
