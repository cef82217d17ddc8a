"""Who may use the studio, what it takes in, and that it loses nothing."""

import io
import socket
import subprocess
import sys
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import cv2
import numpy as np
import pytest
import scans
from browser import studio
from helpers import camera_records, iou, write_bag
from PIL import Image

import gam_recognition as gam
from gam_recognition.geometry.orientation import Orientation
from gam_recognition.io.frame import SourceFrame
from gam_recognition.io.video import VideoWriter
from gam_recognition.studio import intake
from gam_recognition.studio.errors import reworded
from gam_recognition.studio.guard import Guard
from gam_recognition.studio.lesson import Lesson
from gam_recognition.studio.mask_files import read_mask
from gam_recognition.studio.server import make_app
from gam_recognition.studio.workspace import Workspace
from gam_recognition.synthetic import scenes
from gam_recognition.synthetic.render import sensed_depth


class Client:
    def __init__(self, folder, host="127.0.0.1"):
        guard, self.workspace = Guard(host), Workspace(folder, None)
        self.http, self.root = make_app(self.workspace, guard).test_client(), f"/{guard.token}/"

    def state(self, until=lambda state: True):
        deadline = time.monotonic() + 90
        while not until(state := self.http.get(f"{self.root}api/state").json):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return state

    @property
    def tray(self):
        return self.state()["trays"]["teach"]

    @property
    def lesson(self):
        return Lesson.of(self.workspace.trays["teach"])

    def post(self, path, **fields):
        return self.http.post(f"{self.root}api/{path}", json=fields)

    def put(self, path, content, **options):
        address = f"{self.root}api/teach/files"
        return self.http.put(address, query_string={"path": path}, data=content, **options)

    def teach(self, name, **fields):
        self.post("teach/setting", key="name", value=name, was=self.tray["settings"]["name"])
        started = self.post("teach/start", revision=self.tray["revision"], **fields)
        if started.status_code != 200:
            return started.json["error"]
        return self.state(lambda state: state["job"]["state"] != "running")["job"]["message"]


@pytest.fixture
def client(tmp_path):
    return Client(tmp_path / "models")


def png(image):
    return cv2.imencode(".png", image)[1].tobytes()


def test_it_listens_on_loopback_and_needs_the_token(tmp_path):
    with studio(tmp_path) as address:
        root, token, _ = address.rsplit("/", 2)
        assert root.startswith("http://127.0.0.1:") and len(token) >= 24
        with urlopen(address) as answer:
            assert "default-src 'self'" in answer.headers["Content-Security-Policy"]
        for wrong in ("", "api/state", "page/main.js", f"{token[:-1]}/", f"x/../{token}/"):
            with pytest.raises(HTTPError, match="403"):
                urlopen(Request(f"{root}/{wrong}"))
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", int(root.rpartition(":")[2])))


@pytest.mark.parametrize(
    ("host", "headers", "status"),
    [
        ("127.0.0.1", {"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ("127.0.0.1", {"Host": "[::1]:9000"}, 200),
        ("127.0.0.1", {"Host": "other.example"}, 403),
        ("127.0.0.1", {"Host": "127.0.0.1.example"}, 403),
        ("127.0.0.1", {"Host": "192.0.2.7"}, 403),
        ("127.0.0.1", {"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ("127.0.0.1", {"Origin": "null"}, 403),
        ("127.0.0.1", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
        ("0.0.0.0", {"Host": "192.0.2.7:8642"}, 200),
        ("0.0.0.0", {"Host": socket.gethostname()}, 200),
        ("0.0.0.0", {"Host": "other.example"}, 403),
    ],
)
def test_other_origins_and_host_names_are_refused(tmp_path, host, headers, status):
    client = Client(tmp_path, host)
    assert client.http.get(f"{client.root}api/state", headers=headers).status_code == status


def test_what_it_cannot_start_with_is_said(gamrec, tmp_path):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-m", "gam_recognition", "studio", "--models", tmp_path]
        run = subprocess.run([*command, "--port", str(port)], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (
        2,
        f"gamrec: port {port} is in use; give another --port, or 0\n",
    )
    assert "need --image" in gamrec("studio", "--models", ".", "--depth", "d")[2]


def test_other_commands_do_not_import_the_web_framework():
    code = "import sys, gam_recognition.cli.main; print({'flask', 'plotly'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_any_name_stays_inside_the_models_folder(client, photos, tmp_path):
    names = ["../../../up.png", str(tmp_path / "absolute.png"), "C:\\a\\b.PNG", ".shot.png"]
    names += ["é" * 300 + ".png", "nul\x00.png"]
    for name in names:
        assert client.put(name, png(photos[0].image[:99, :99])).status_code == 200
    assert [photo["name"] for photo in client.tray["photos"]] == [
        *("up.png", "absolute.png", "b.PNG", "shot.png", "é" * 80 + ".png", "nul.png")
    ]
    assert "cannot name an object" in client.teach("../up")
    assert [path.name for path in tmp_path.iterdir()] == ["models"]
    assert client.post("forgotten/delete", key="..").status_code == 409
    assert client.post("try/result", id="..", gripper="").status_code == 409


def test_a_gripper_is_never_read_from_a_file(client, products, tmp_path):
    gam.save_model(products[2], tmp_path / "models")
    (item,) = client.state()["objects"]
    query = {"object": "leaflet", "version": item["version"], "gripper": __file__}
    answer = client.http.get(f"{client.root}api/object/mesh", query_string=query)
    assert answer.json == {"error": "choose a gripper and its size"}


def test_a_file_past_the_limit_is_refused_unread(client):
    length = {"CONTENT_LENGTH": str(intake.MAX_FILE_BYTES + 1)}
    answer = client.put("long.mp4", b"x", environ_overrides=length)
    assert (answer.status_code, answer.json["error"]) == (
        413,
        "larger than the limit of 1 GiB a file",
    )
    assert not client.tray["files"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("photo.HEIC", b"....", "HEIC is not supported here; export it as JPEG"),
        ("empty.jpg", b"", "not a readable image"),
        ("tiny.png", png(np.zeros((4, 4), np.uint8)), "4x4 is outside the limits"),
        ("clip.MOV", b"....", "not a readable video"),
        ("part.stl", b"solid nothing", "triangles"),
        ("notes.txt", b"buy milk", "not a calibration"),
        ("notes.docx", b"PK", "not a photo, a video"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(client, name, content, cause):
    client.put(name, content)
    (file,) = client.tray["files"]
    assert (file["name"], file["role"]) == (name, "refused")
    assert cause in file["problem"] and "/" not in file["problem"]


def test_a_box_on_a_turned_phone_photo_is_in_upright_pixels(client, sweep):
    upright = cv2.resize(sweep[0].image, None, fx=3, fy=3)
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)[..., ::-1]).save(file, "JPEG", exif=exif)
    for _ in range(2):
        client.put("IMG_1.JPG", file.getvalue())
    (photo,), truth = client.tray["photos"], sweep[0].labels == 1
    box = 3 * np.add(cv2.boundingRect(truth.astype(np.uint8)), (-8, -8, 16, 16))
    edit = {"id": photo["id"], "revision": photo["revision"], "box": box.tolist()}
    assert (photo["size"], client.post("teach/box", **edit).status_code) == ([1920, 1440], 200)
    (entry,) = client.lesson.entries
    assert iou(read_mask(client.lesson.tray, entry, entry.found), truth) > 0.8
    assert client.post("teach/box", **edit).status_code == 409


def test_a_dropped_mask_is_used_until_a_box_overrules_it(client, sweep):
    def shown():
        client.state(lambda state: not state["masks"]["busy"])
        (entry,) = client.lesson.entries
        return read_mask(client.lesson.tray, entry, entry.found)

    cereal, soup = (sweep[0].labels == label for label in (0, 1))
    client.put("scan/photos/0.png", png(sweep[0].image))
    client.put("scan/Masks/0.png", png(cereal.astype(np.uint8) * 255))
    assert iou(shown(), cereal) == 1
    box = np.add(cv2.boundingRect(soup.astype(np.uint8)), (-8, -8, 16, 16)).tolist()
    photo = client.tray["photos"][0]["id"]
    client.post("teach/box", id=photo, revision=0, box=box)
    client.post("teach/undo", id=photo, revision=1)
    assert iou(shown(), cereal) == 1
    client.post("teach/box", id=photo, revision=2, box=box)
    assert iou(shown(), soup) > 0.8
    assert client.teach("soup") == ""
    (view,) = client.workspace.shelf.items()[0].model.views
    assert iou(view.mask_at((640, 480)) > 0, soup) > 0.8


def test_our_board_is_offered_and_noticed(client):
    assert client.http.get(f"{client.root}api/board").data.startswith(b"%PDF")
    shots = scans.on_board(scenes.products()[1], 8)
    for index, shot in enumerate(shots):
        client.put(f"{index}.png", png(shot.image))
    assert client.state(lambda state: not state["masks"]["busy"])["onBoard"]


def test_a_video_gives_photos_and_takes_them_along(client, photos, tmp_path):
    video = VideoWriter(tmp_path / "turn.avi")
    for photo in photos[:4]:
        video.write(photo.image)
    video.close()
    client.put("turn.AVI", (tmp_path / "turn.avi").read_bytes())
    tray = client.state(lambda state: not state["masks"]["busy"])["trays"]["teach"]
    assert [(p["name"], bool(p["mask"])) for p in tray["photos"]] == [
        (f"turn_{index}.png", True) for index in range(4)
    ]
    client.post("teach/remove", ids=[tray["files"][0]["id"]], removed=True)
    assert not client.tray["photos"]


def test_a_bag_brings_its_calibration_and_depth(client, photos, tmp_path):
    depth = sensed_depth(photos[0])
    bag = write_bag(tmp_path / "bag", camera_records(photos[:1], depths=[depth]))
    client.put("scan.mcap", next(bag.glob("*.mcap")).read_bytes())
    frame = client.lesson.frame(client.lesson.entries[0])
    assert (frame.image == photos[0].image).all() and (frame.depth == depth).all()
    assert frame.camera.matrix == pytest.approx(photos[0].camera.matrix)


def test_a_turned_video_keeps_its_turn_for_the_calibration(client, photos):
    turn = Orientation.from_clockwise(90)
    frame = SourceFrame("video", 0, "0", turn.turn_image(photos[0].image), orientation=turn)
    stored = intake.take_frame(client.lesson.tray, frame)
    again = client.lesson.frame(stored)
    assert (again.image == frame.image).all()
    assert gam.read_frame(client.lesson.tray.path(stored)).image.shape == (640, 480, 3)
    assert (
        np.array(Image.open(client.lesson.tray.path(stored)))[..., ::-1] == photos[0].image
    ).all()


def test_work_outlives_the_studio_and_a_stale_tab_changes_nothing(client, photos, tmp_path):
    client.put("0.png", png(photos[0].image))
    stale = client.tray["revision"]
    client.post("teach/setting", key="name", value="mug", was="")
    assert client.post("teach/setting", key="name", value="cup", was="").status_code == 409
    assert client.post("teach/clear", revision=stale).status_code == 409
    assert client.post("teach/start", revision=stale).status_code == 409
    tray = Client(tmp_path / "models").tray
    assert (tray["settings"]["name"], len(tray["photos"])) == ("mug", 1)


def test_teaching_again_asks_first_keeps_grasp_points_and_can_be_undone(client, photos, tmp_path):
    old = gam.mark_point(gam.teach("cereal", [photos[0].image]), "front", 0, 320, 230)
    path = gam.save_model(old, tmp_path / "models")
    for index in range(2):
        client.put(f"{index}.png", png(photos[index].image))
    assert client.teach("cereal") == "there is an object named cereal already"
    assert "changed elsewhere" in client.teach("cereal", replaces="0-0")
    assert client.teach("cereal", replaces=client.state()["objects"][0]["version"]) == ""
    new = gam.load_model(path)
    assert (len(new.views), [mark.name for mark in new.marks]) == (2, ["front"])
    client.post("object/undo", object="cereal", version=client.state()["objects"][0]["version"])
    assert gam.load_model(path).version == old.version


def test_advice_names_no_flag():
    for message in (
        "the object was not found in it; give it a --box",
        "give a --box around the object in one photo or more",
        "Check it with `gamrec inspect`; if it is wrong, give a --box or use --mask learned.",
        "its masks hold background. Give a --box in each photo, --mask learned, or masks.",
    ):
        assert "rag a box" in reworded(message)
        assert not any(word in reworded(message) for word in ("--", "gamrec"))
