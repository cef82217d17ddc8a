import os
from pathlib import Path

import pytest
from photo_sets import PhotoSets

import gam_recognition as gam
from gam_recognition.cli.main import main
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.demo import demo_models, plain_models


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not os.environ.get("GAM_ALLOW_SKIPS"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure in CI: {report.longrepr}"


@pytest.fixture(scope="session")
def data():
    root = Path(os.environ.get("GAM_DATA", ""))
    if not (root / "ethz-toys").is_dir():
        pytest.skip("needs the real photos: make test DATA=...")
    return PhotoSets(root)


@pytest.fixture(scope="session")
def models():
    """cereal (metric, with the grasp point "front"), soup, leaflet and the shape model arm."""
    return {model.name: model for model in demo_models()}


@pytest.fixture(scope="session")
def plain():
    """bracket, from a bare mesh, and lemon, from photos."""
    return {model.name: model for model in plain_models()}


@pytest.fixture(scope="session")
def products(models):
    return [models[name] for name in ("cereal", "soup", "leaflet")]


@pytest.fixture(scope="session")
def model_folder(products, tmp_path_factory):
    """Of the three products. Tests that change it work on a copy."""
    folder = tmp_path_factory.mktemp("models")
    for model in products:
        gam.save_model(model, folder)
    return folder


@pytest.fixture(scope="session")
def sweep():
    """Twelve frames that all show the three products."""
    frames = scenes.sweep(90)
    return [next(frames) for _ in range(12)]


@pytest.fixture(scope="session")
def photos():
    return scenes.photograph(scenes.products()[0])


@pytest.fixture
def gamrec(capsys, tmp_path, monkeypatch):
    """Runs the command in a fresh folder, and returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as end:
            status = end.code
        return (status, *capsys.readouterr())

    return run
