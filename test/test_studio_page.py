"""The studio's four parts in headless Chromium, against the real library."""

import shutil
from contextlib import ExitStack

import cv2
import numpy as np
import pytest
import trimesh
from browser import Tab, chromium, expect, studio
from helpers import iou, write_camera, write_images, write_poses

import gam_recognition as gam
from gam_recognition.base.pixels import to_bgr
from gam_recognition.grasping.points import anchors_of
from gam_recognition.io.video import VideoWriter
from gam_recognition.synthetic import mechanisms, scenes
from gam_recognition.synthetic.render import sensed_depth
from gam_recognition.teaching.solid import solid_of


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def open_tab(folder):
    """Each call opens another tab on one studio."""
    with ExitStack() as stack:
        context = stack.enter_context(chromium(has_touch=True))
        address = stack.enter_context(studio(folder))
        yield lambda part="library": Tab(context, f"{address}#{part}")


def shown_mask(tab, size):
    """As the page has it: the veil is clear on the object."""
    address = tab.page.locator(".drawable .veil").evaluate("image => image.src")
    veil = cv2.imdecode(np.frombuffer(tab.page.request.get(address).body(), np.uint8), -1)
    return cv2.resize(veil[..., 3], size, interpolation=cv2.INTER_NEAREST) != 150


def mend(tab, tool, *points):
    veil = tab.page.locator(".drawable .veil")
    before = veil.get_attribute("src")
    tab.press(tool)
    tab.drag(*points)
    expect(veil).not_to_have_attribute("src", before or "")
    expect(veil).to_be_visible()


def test_the_library_renames_exports_and_forgets_with_undo(open_tab, folder, model_folder):
    shutil.copytree(model_folder, folder, dirs_exist_ok=True)
    (folder / "<img src=x onerror=alert(1)>.gam").write_text("no model")
    tab = open_tab()
    expect(tab.card("cereal")).to_contain_text("Looks good")
    sides = gam.load_model(folder / "cereal.gam").root.surface.size
    expect(tab.card("cereal")).to_contain_text(" × ".join(f"{1000 * s:.0f}" for s in sides))  # noqa: RUF001
    expect(tab.card("cereal").locator("img")).not_to_have_js_property("naturalWidth", 0)
    expect(tab.card("<img src=x onerror=alert(1)>")).to_contain_text("damaged model file")

    tab.press("Rename", tab.card("soup"))
    tab.answer("cereal", "Rename")
    tab.sees("There is an object named cereal already")
    tab.answer("../soup", "Rename")
    tab.sees("cannot name an object")
    tab.confirm("süße soup", "Rename")
    assert (folder / "süße soup.gam").read_bytes() == (model_folder / "soup.gam").read_bytes()

    for link in ("Model (.gam)", "Mesh (.ply)"):
        tab.card("cereal").get_by_text("Export").click()
        with tab.page.expect_download() as download:
            tab.card("cereal").get_by_text(link).click()
        download.value.save_as(folder.parent / download.value.suggested_filename)
    assert (folder.parent / "cereal.gam").read_bytes() == (folder / "cereal.gam").read_bytes()
    extents = np.ptp(solid_of(gam.load_model(folder / "cereal.gam"))[0], axis=0)
    assert trimesh.load(folder.parent / "cereal.ply").extents == pytest.approx(extents)

    tab.press("Forget", tab.card("leaflet"))
    expect(tab.card("leaflet")).to_have_count(0)
    assert not (folder / "leaflet.gam").exists()
    tab.press("Undo")
    tab.press("Forget", tab.card("leaflet"))
    tab.sees("Forgotten (1)")
    tab.page.reload()
    tab.text("Forgotten (1)").click()
    tab.press("Restore")
    expect(tab.card("leaflet")).to_be_visible()
    assert (folder / "leaflet.gam").read_bytes() == (model_folder / "leaflet.gam").read_bytes()


def test_a_scan_is_taught_past_a_bad_file_a_reload_and_a_cancel(open_tab, folder, photos):
    scan = write_images(folder.parent / "scan", [photo.image for photo in photos])
    write_camera(scan / "camera.YAML", photos[0].camera)
    write_poses(scan / "poses.txt", photos)
    (scan / "03 <b>.JPG").write_text("no photo")
    tab = open_tab()
    tab.go("Teach an object")
    tab.choose(scan, "Choose a folder")
    tab.sees("The camera poses give the size.")
    tab.sees("8 photos")
    expect(tab.page.get_by_role("listitem").filter(has_text="03 <b>.JPG")).to_contain_text(
        "Not a readable image"
    )
    expect(tab.page.locator(".tile img")).to_have_count(16)
    assert iou(shown_mask(tab, (640, 480)), photos[0].labels == 0) > 0.9

    tab.field("Name").fill("cereal")
    tab.press("Teach")
    tab.press("Cancel")
    tab.sees("Cancelled. Nothing was saved.")
    assert not list(folder.glob("*.gam"))
    tab.press("Teach")
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    tab.page.reload()
    tab.sees("cereal is taught")
    expect(tab.field("Name")).to_have_value("cereal")
    expect(tab.page.get_by_role("region", name="Result")).to_contain_text("Looks good")
    tab.sees("No photo shows: underside")
    viewer = tab.mesh()
    before = viewer.screenshot()
    viewer.hover()
    tab.page.mouse.down()
    viewer.hover(position={"x": 40, "y": 120})
    tab.page.mouse.up()
    tab.page.wait_for_timeout(300)
    assert viewer.screenshot() != before
    assert gam.load_model(folder / "cereal.gam").root.surface.source == "camera poses"


def test_a_mask_is_mended_by_box_click_and_brush_and_taught_so(open_tab, folder, sweep):
    scene, tab = sweep[0], open_tab("teach")
    truth = scene.labels == 1
    x, y, width, height = cv2.boundingRect(truth.astype(np.uint8))
    image = scene.image.copy()
    image[400:440, 30:90] = (255, 0, 255)
    files = write_images(folder.parent / "photos", [image, sweep[9].image])
    tab.choose(sorted(files.iterdir()))
    tab.press("01.png")
    tab.press("Remove photo")
    expect(tab.page.locator(".tile")).to_have_count(1)
    tab.sees("drag a box around the object")

    mend(tab, "Box", (x - 8, y - 8), (x + width + 8, y + height + 8))
    assert iou(shown_mask(tab, (640, 480)), truth) > 0.8
    mend(tab, "Add", (60, 420))
    patch = shown_mask(tab, (640, 480))[380:460, :120]
    assert patch[22:58, 32:88].all() and patch.sum() < 1.2 * 40 * 60
    mend(tab, "Erase", (60, 420))
    assert not shown_mask(tab, (640, 480))[380:460, :120].any()

    # The stroke waits for the connection.
    tab.page.context.set_offline(True)
    tab.drag((x - 20, y + height / 2), (x + width + 20, y + height / 2))
    tab.sees("No connection to the studio")
    tab.page.context.set_offline(False)
    expect(tab.page.locator(".stroke")).to_have_count(0)
    tab.page.reload()
    expect(tab.page.locator(".drawable .veil")).to_be_visible()
    mended = shown_mask(tab, (640, 480))
    assert not mended[y + height // 2].any()
    tab.teach("soup")
    assert iou(gam.load_model(folder / "soup.gam").views[0].mask_at((640, 480)) > 0, mended) > 0.9
    tab.press("Undo")
    tab.sees("soup, before your changes")
    assert shown_mask(tab, (640, 480))[y + height // 2].any()


def test_a_mesh_is_taught_and_marked_where_it_is_clicked(open_tab, folder):
    trimesh.creation.box((60, 40, 30)).export(folder.parent / "BLOCK.STL")
    tab = open_tab("teach")
    tab.sees("Drop photos, a video or a mesh here")
    tab.drop(folder.parent / "BLOCK.STL")
    tab.field("Name").fill("block")
    tab.press("Teach")
    tab.sees("its unit is likely mm: choose the mesh's unit")
    tab.field("Unit of the mesh").select_option("mm")
    tab.teach("block")
    tab.go("Mark a grasp point")
    tab.sees("generated grasps; the best is green")
    tab.field("Opening, mm").fill("20")
    tab.page.keyboard.press("Enter")
    tab.sees("This gripper fits nowhere on it")

    viewer = tab.mesh()
    box = viewer.bounding_box()
    middle = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    tab.swipe(middle, middle + (-40, 0))
    place = {"x": box["width"] / 2 + 30, "y": box["height"] / 2 - 58}
    viewer.click(position=place)
    tab.confirm("top", "Mark")
    (anchor,) = anchors_of(gam.load_model(folder / "block.gam"))
    assert (anchor.name, anchor.frame[2, 3]) == ("top", pytest.approx(0.015, abs=0.001))
    expect(viewer.get_by_text("top")).to_be_visible()
    drawn = cv2.imdecode(np.frombuffer(tab.mesh().screenshot(), np.uint8), cv2.IMREAD_COLOR)
    blue, green, red = drawn[round(place["y"]), round(place["x"])].tolist()
    assert red > 180 and green < 90 < blue

    viewer.click(position={"x": 5, "y": 5})
    tab.answer("air", "Mark")
    tab.sees("That is beside the mesh")


def test_a_photo_is_marked_and_two_tabs_do_not_overwrite_each_other(open_tab, folder):
    photo = scenes.photograph(scenes.products()[2])[0].image
    model = gam.mark_point(gam.teach("leaflet", [photo]), "corner", 0, 180, 335)
    path, view = gam.save_model(model, folder), model.views[0]
    first, second = open_tab("mark"), open_tab("mark")
    for tab in (first, second):
        expect(tab.row("corner")).to_be_visible()
        tab.drag(view.from_photo(np.array([300, 200])))
    first.confirm("middle", "Mark")
    second.answer("middle", "Mark")
    second.sees("The object leaflet was changed elsewhere")
    second.press("Cancel")
    mark = gam.load_model(path).marks[-1]
    assert (mark.name, mark.x, mark.y) == (
        "middle",
        pytest.approx(300, abs=2),
        pytest.approx(200, abs=2),
    )

    expect(second.row("middle")).to_be_visible()
    second.press("Remove", second.row("corner"))
    expect(first.row("corner")).to_have_count(0)
    first.press("Undo the last change")
    expect(first.row("corner")).to_be_visible()
    first.press("Undo the last change")
    expect(first.row("middle")).to_have_count(0)
    assert gam.load_model(path).version == model.version


def test_a_filmed_mechanism_is_taught_and_its_parts_named_merged_and_deleted(open_tab, folder):
    arm, path = mechanisms.chain(), folder / "arm.gam"
    video = VideoWriter(folder.parent / "arm.avi")
    for phase in np.linspace(0, 2 * np.pi, 24):
        motions = mechanisms.link_motions(
            arm, np.eye(3), (0, 0.7 * np.sin(phase), np.sin(2 * phase))
        )
        video.write(to_bgr(mechanisms.paint(mechanisms.polygons_of(arm, motions), noise=1)))
    video.close()
    tab = open_tab("teach")
    tab.field("Kind").select_option("mechanism")
    tab.choose(folder.parent / "arm.avi")
    expect(tab.page.locator(".drawable .veil")).to_be_visible()
    mend(tab, "Box", (120, 160), (510, 320))
    tab.teach("arm")
    tab.sees("3 parts, 2 joints")
    assert cv2.boundingRect(gam.load_model(path).views[0].mask) == pytest.approx(
        (120, 160, 390, 160), abs=2
    )

    tab.go("Name its parts")
    expect(tab.page.locator(".drawing")).not_to_have_js_property("naturalWidth", 0)
    model = gam.load_model(path)
    last = model.joints[-1]
    hand, forearm = model.parts[last.child].name, model.parts[last.parent].name
    for old, new in ((last.name, "wrist"), (hand, "hand")):
        tab.press("Rename", tab.row(old))
        tab.confirm(new, "Rename")
    expect(tab.row("wrist")).to_contain_text(f"hand turns on {forearm}")
    tab.press("Merge", tab.row("hand"))
    tab.field("is one piece with").select_option(forearm)
    tab.confirm(None, "Merge")
    tab.sees("2 parts, 1 joint")
    edges = sum(len(part.edges) for part in model.parts)
    assert sum(len(part.edges) for part in gam.load_model(path).parts) == edges
    tab.press("Undo the last change")
    tab.press("Delete", tab.row("hand"))
    tab.sees("2 parts, 1 joint")
    assert sum(len(part.edges) for part in gam.load_model(path).parts) < edges


def test_a_picture_shows_poses_and_grasps(open_tab, folder, model_folder, sweep):
    shutil.copytree(model_folder, folder, dirs_exist_ok=True)
    scene = write_images(folder.parent / "scene", [sweep[0].image])
    depth = write_images(folder.parent / "aligned", [sensed_depth(sweep[0])])
    tab = open_tab("try")
    tab.choose(scene / "00.png")
    expect(tab.row("soup", "Found")).to_contain_text("No pose: the camera is not calibrated")
    camera = write_camera(scene / "camera.yaml", sweep[0].camera)
    tab.choose([camera, depth / "00.png"], "Add pictures")
    expect(tab.row("soup", "Found")).to_contain_text("No grasp: it has no opposite faces")
    tab.field("Gripper").select_option("suction")
    expect(tab.row("soup", "Found")).to_contain_text("the best, in yellow")
    distance = tab.row("soup", "Found").inner_text().split(" z ")[1].split()[0]
    assert float(distance) == pytest.approx(1000 * sweep[0].poses[1][2, 3], abs=15)
    expect(tab.row("cereal", "Found")).to_contain_text("Grasp points in view: front")


def test_a_miss_is_explained_and_added_as_a_view(open_tab, folder, photos):
    gam.save_model(gam.teach("cereal", [photos[0].image]), folder)
    tab = open_tab("try")
    back = scenes.render(
        [scenes.Placed(scenes.products()[0]), scenes.table()], scenes.Viewpoint(135)
    )
    tab.choose(write_images(folder.parent / "back", [back.image]) / "00.png")
    expect(tab.row("cereal", "Not found")).to_contain_text("Lost at")
    x, y, width, height = cv2.boundingRect((back.labels == 0).astype(np.uint8))
    tab.drag((x - 5, y - 5), (x + width + 5, y + height + 5))
    tab.sees("Not found in the box")
    tab.press("Add as a view")
    tab.sees("Added this picture to cereal")
    expect(tab.row("cereal", "Found")).to_be_visible()
    added = gam.load_model(folder / "cereal.gam").views[1]
    assert iou(added.mask_at((640, 480)) > 0, back.labels == 0) > 0.8
    tab.press("Undo")
    expect(tab.row("cereal", "Not found")).to_be_visible()


def test_the_report_sorts_and_has_its_captions_above(gamrec, model_folder, sweep, tmp_path):
    frames = write_images(tmp_path / "frames", [sweep[0].image, 0 * sweep[0].image])
    (tmp_path / "truth.csv").write_text("00.png,cereal,soup,leaflet\n01.png,leaflet,pear\n")
    gamrec("eval", frames, "--models", model_folder, "--truth", "truth.csv", "--report", "r.html")
    with chromium() as context:
        tab = Tab(context, (tmp_path / "r.html").as_uri())
        names = tab.page.locator("table").first.locator("td:first-child")
        tab.press("recall")
        expect(names).to_have_text(["pear", "leaflet", "cereal", "soup", "all"])
        tab.page.get_by_role("button", name="object").first.click()
        tab.page.get_by_role("button", name="object").first.click()
        expect(names).to_have_text(["soup", "pear", "leaflet", "cereal", "all"])
        plot = tab.page.locator(".curves figure").first
        caption, curve = (plot.locator(own).bounding_box() for own in ("figcaption", "svg"))
        assert caption["y"] < curve["y"]
