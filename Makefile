# Every target sets up what it needs, under .dev/. DATA names the folder of real photos.
DATA ?= $(GAM_DATA)
export GAM_DATA := $(abspath $(DATA))
RUN := tools/run
CPP = $(shell find cpp_core test -name '*.?pp')

.PHONY: build demo test lint format bench clean

build: .dev/ready
	$(RUN) tools/colcon-build package .

demo: build
	$(RUN) gamrec demo

test: build
	$(RUN) colcon --log-base .dev/package/log test --paths . --merge-install \
	  --build-base .dev/package/build --install-base .dev/package/install \
	  --return-code-on-test-failure --event-handlers console_direct+

bench: build
	$(RUN) python benchmarks --data "$(GAM_DATA)" $(ONLY)

lint: .dev/ready
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) clang-format --dry-run --Werror $(CPP)

format: .dev/ready
	$(RUN) ruff format
	$(RUN) clang-format -i $(CPP)
	$(RUN) ruff check --fix

clean:
	rm -rf .dev

.dev/ready: tools/setup-environment tools/ros-wheels.lock $(wildcard tools/requirements-*.txt)
	tools/setup-environment
	touch $@
