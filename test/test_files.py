"""Files as people save them, and damaged ones."""

import io
import json
import zipfile
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import LAPTOP, write_camera
from PIL import Image

import gam_recognition as gam
from gam_recognition.base.pixels import to_bgr
from gam_recognition.evaluation.truth_files import read_truth
from gam_recognition.io import archive
from gam_recognition.io.images import list_images
from gam_recognition.io.model_file import read_model
from gam_recognition.io.pose_files import read_poses
from gam_recognition.synthetic.render import sensed_depth


def test_a_model_comes_back_whole_and_small(models, tmp_path, sweep):
    for model in models.values():
        path = gam.save_model(model, tmp_path)
        loaded = gam.load_model(path)
        assert loaded.version == model.version
        assert gam.save_model(loaded, tmp_path / "again").read_bytes() == path.read_bytes()
    assert (tmp_path / "cereal.gam").stat().st_size < 8 * 1.5e6
    results = [
        gam.Recognizer(source).detect(sweep[0].image, sweep[0].camera)
        for source in (tmp_path, sorted(models.values(), key=lambda m: m.name))
    ]
    assert [d.to_json() for d in results[0].detections] == [
        d.to_json() for d in results[1].detections
    ]


def repacked(path, change):
    content = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return content


def mutated(value, random):
    if isinstance(value, dict | list) and value and random.random() < 0.9:
        key = (
            list(value)[random.integers(len(value))]
            if isinstance(value, dict)
            else random.integers(len(value))
        )
        value[key] = mutated(value[key], random)
        return value
    return [None, -1, 10**12, float("nan"), "../x", [], {}, 0.5][random.integers(8)]


@pytest.mark.parametrize("name", ["leaflet", "soup", "arm", "laptop"])
def test_a_malformed_model_is_refused_or_works(models, tmp_path, sweep, name):
    (tmp_path / "a.urdf").write_text(LAPTOP)
    models = models | {"laptop": gam.teach_robot("laptop", gam.read_urdf(tmp_path / "a.urdf"))}
    depth = sensed_depth(sweep[0]) if name == "laptop" else None
    path, random, refused = gam.save_model(models[name], tmp_path), np.random.default_rng(1), 0
    entries = zipfile.ZipFile(path).namelist()
    for _ in range(12 if name == "soup" else 45):
        victim = (
            "manifest.json" if random.random() < 0.35 else entries[random.integers(len(entries))]
        )

        def change(entry, content, victim=victim):
            if entry != victim:
                return content
            if entry == "manifest.json":
                return json.dumps(mutated(json.loads(content), random))
            array, out = np.load(io.BytesIO(content)), io.BytesIO()
            if array.size and random.random() < 0.7:
                wild = (
                    [np.nan, np.inf, -1e9, 0, 3e4]
                    if array.dtype.kind == "f"
                    else [0, np.iinfo(array.dtype).max]
                )
                array.flat[random.integers(array.size, size=3)] = random.choice(wild)
            else:
                array = [array[1:], array.T, array.astype(complex), array[:0]][random.integers(4)]
            np.save(out, array)
            return out.getvalue()

        try:
            model = read_model(repacked(path, change), name)
        except gam.InputError:
            refused += 1
        else:
            gam.Recognizer([model]).detect(sweep[0].image, sweep[0].camera, depth)
    assert refused >= 3


def test_damaged_bytes_are_noticed(models, tmp_path):
    content = gam.save_model(models["leaflet"], tmp_path).read_bytes()
    random = np.random.default_rng(0)
    for length in (0, 10, len(content) // 2, len(content) - 30):
        with pytest.raises(gam.InputError, match="damaged"):
            read_model(io.BytesIO(content[:length]), "a")
    for place in [
        *random.integers(len(content), size=20),
        *range(len(content) - 700, len(content), 9),
    ]:
        flipped = bytearray(content)
        flipped[place] ^= 0x55
        with suppress(gam.InputError):
            assert read_model(io.BytesIO(flipped), "a").version == models["leaflet"].version


def test_newer_and_oversized_models_are_refused_by_name(models, tmp_path):
    path = gam.save_model(models["arm"], tmp_path)
    with pytest.raises(gam.InputError, match="needs a newer"):
        read_model(
            repacked(path, lambda _, content: content.replace(b'"format": 2', b'"format": 3')), "a"
        )
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        file.open("bomb", "w") as entry,
    ):
        for _ in range((archive.MAX_UNPACKED_BYTES >> 20) + 1):
            entry.write(bytes(1 << 20))
    with pytest.raises(gam.InputError, match="limit"):
        gam.load_model(path)


def test_photos_as_people_take_them(photos, tmp_path):
    image = photos[0].image
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(image[..., ::-1])).save(
        tmp_path / "Tasse à thé 2.JPG", quality=98, exif=exif
    )
    cv2.imwrite(str(tmp_path / "Tasse à thé 10.png"), image.astype(np.uint16) * 257)
    Image.fromarray(image[..., ::-1]).convert("CMYK").save(tmp_path / "print.tiff")
    for stray in (".DS_Store", "._Tasse.JPG", "notes.txt", "Thumbs.db"):
        (tmp_path / stray).write_bytes(b"\0")
    paths = list_images(tmp_path)
    assert [path.name for path in paths] == [
        "Tasse à thé 2.JPG",
        "Tasse à thé 10.png",
        "print.tiff",
    ]
    assert all(
        np.abs(to_bgr(gam.read_image(path)).astype(int) - image).mean() < 3 for path in paths
    )


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("gain", [4, 16, 256])
def test_deep_images_keep_their_contrast_despite_a_hot_pixel(photos, tmp_path, suffix, gain):
    image, path = photos[0].image, tmp_path / f"deep{suffix}"
    deep = image.astype(np.uint16) * gain
    deep[0, 0] = 65535
    cv2.imwrite(str(path), deep)
    assert np.array_equal(to_bgr(gam.read_image(path))[1:], image[1:])


@pytest.mark.parametrize("name", ["the\u0301", "किताब", "杯子"])
def test_names_in_any_script(models, tmp_path, name):
    assert (
        gam.load_model(gam.save_model(replace(models["leaflet"], name=name), tmp_path)).name == name
    )


def test_mixed_sizes_and_depths_teach_one_model(photos):
    images = [
        cv2.resize(photos[0].image, (4000, 3000)),
        cv2.cvtColor(photos[1].image, cv2.COLOR_BGR2GRAY),
        photos[2].image.astype(np.uint16) * 16,
    ]
    assert all(view.links for view in gam.summarise(gam.teach("a", images)).views)


def test_unreadable_images_name_the_cause(photos, tmp_path):
    whole = cv2.imencode(".jpg", photos[0].image)[1].tobytes()
    for name, content, cause in (
        ("a.HEIC", b"....ftypheic", "export it as JPEG"),
        ("b.png", b"", "not a readable"),
        ("c.jpg", whole[:5000], "truncated"),
    ):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(gam.InputError, match=f"{name}.*{cause}"):
            gam.read_image(tmp_path / name)


def as_saved(text, separator):
    """The same table as editors and spreadsheets save it."""
    yield text
    yield "\ufeff" + text.replace("\n", "\r\n")
    yield "My table, March\n\n" + text.replace("\n", "\n\n")
    yield text.replace(separator, ";") + ";;;\n"
    yield text.replace(separator, "\t")
    yield text.replace(separator, ", ")
    yield text.replace(".png", ".PNG")


def test_pose_files_as_people_save_them(tmp_path):
    text = "image tx ty tz qx qy qz qw\na.png 0.5 -1.5 2 0 0.6 0 0.8\nother.png 1 1 1 0 0 0 1\n"
    path = tmp_path / "poses.txt"
    for variant in (
        *as_saved(text, " "),
        text.replace(" ", ";").replace("0.", "0,").replace("1.5", "1,5"),
    ):
        path.write_text(variant, "utf-8", newline="")
        pose, missing = read_poses(path, ["a.png", "b.png"])
        assert missing is None
        assert np.allclose(pose[:3], [[0.28, 0, 0.96, 0.5], [0, 1, 0, -1.5], [-0.96, 0, 0.28, 2]])
    for variant, cause in (
        (text.replace("qx qy qz qw", "qw qx qy qz"), "columns must be"),
        (text.replace(" 0.8", ""), "line 2: expected the 7"),
        (text.replace("0.8", "8"), "unit quaternion"),
    ):
        path.write_text(variant)
        with pytest.raises(gam.InputError, match=cause):
            read_poses(path, ["a.png"])


def test_truth_tables_as_people_save_them(tmp_path):
    text = "frame,object\na.png,mug\na.png,tea box\nb.png,\n007.png,mug,mug\n"
    path = tmp_path / "truth.CSV"
    for variant in (*as_saved(text, ","), text.partition("\n")[2]):
        path.write_text(variant, "utf-8", newline="")
        frames = read_truth(path, ["mug", "tea box"]).frames
        assert {key: [label.object for label in labels] for key, labels in frames.items()} == {
            "a": ["mug", "tea box"],
            "b": [],
            "7": ["mug", "mug"],
        }
    for content, cause in (
        (text.encode("utf-16"), "not UTF-8"),
        (text.replace("mug", "Mug").encode(), "named 'mug'"),
        (b"a.png,mug\noops,mug", "line 2"),
        (b"frame,object\noops,tea\na.png,mug", "line 2"),
    ):
        path.write_bytes(content)
        with pytest.raises(gam.InputError, match=cause):
            read_truth(path, ["mug"])


def test_truth_that_names_a_frame_twice_is_refused(tmp_path):
    path = tmp_path / "truth.json"
    path.write_text(json.dumps({"left/1.png": ["mug"], "right/1.png": []}))
    with pytest.raises(gam.InputError, match="same frame"):
        read_truth(path, ["mug"])


def test_calibrations_of_ros_and_of_opencv(photos, tmp_path):
    camera = photos[0].camera
    ros = write_camera(tmp_path / "ros.yaml", camera)
    storage = cv2.FileStorage(str(tmp_path / "cv.yml"), cv2.FILE_STORAGE_WRITE)
    for key, value in (
        ("image_width", 640),
        ("image_height", 480),
        ("camera_matrix", camera.matrix),
        ("distortion_coefficients", np.zeros((5, 1))),
    ):
        storage.write(key, value)
    storage.release()
    (tmp_path / "windows.yaml").write_bytes(
        ("\ufeff%YAML:1.0\n---\n" + ros.read_text()).replace("\n", "\r\n").encode()
    )
    assert all(
        np.allclose(gam.read_camera(path).matrix, camera.matrix) for path in tmp_path.iterdir()
    )
    ros.write_text(ros.read_text().replace("camera_matrix", "lens"))
    with pytest.raises(gam.InputError, match="has no camera_matrix"):
        gam.read_camera(ros)


def test_no_picture_in_a_folder_is_skipped_in_silence(gamrec, tmp_path, sweep, model_folder):
    Image.fromarray(sweep[0].image[..., ::-1]).save(tmp_path / "a.gif")
    for name in ("b.avif", "c.dng"):
        (tmp_path / name).write_text("nonsense")
    _, output, errors = gamrec("detect", tmp_path, "--models", model_folder)
    assert "a.gif: 3 found" in output
    assert "b.avif" in errors
    assert "c.dng" in errors


@pytest.mark.parametrize(
    "entry",
    [
        '{"object": "a", "bbox": [NaN, 0, 5, 5]}',
        '{"object": "a", "bbox": ["nan", 0, 5, 5]}',
        '{"object": "a", "bbox": [0, 0, -5, 1e999]}',
        '{"object": null}',
        "null",
    ],
)
def test_truth_without_a_number_or_a_name_is_refused(tmp_path, entry):
    (tmp_path / "truth.json").write_text(f'{{"0.png": [{entry}]}}')
    with pytest.raises(gam.InputError, match=r"no (number|box|object's name)"):
        read_truth(tmp_path / "truth.json", ["a"])
