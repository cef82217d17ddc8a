"""Which collision objects MoveIt should have, given what the camera has seen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gam_recognition.base.names import frame_name
from gam_recognition.geometry.planes import heights, moved_plane
from gam_recognition.geometry.symmetry import EqualPoses
from gam_recognition.geometry.transforms import apply
from gam_recognition.grasping import places
from gam_recognition.grasping.depth_view import Body, DepthView
from gam_recognition.grasping.meshes import rigid_mesh
from gam_recognition.io import messages
from gam_recognition.model.frame import Frame
from gam_recognition.model.model import Model
from gam_recognition.model.moved import moved
from gam_recognition.model.result import Detection
from gam_recognition.nodes.collision_shapes import Solid, solid_from, solid_of
from gam_recognition.nodes.managed import ManagedNode
from gam_recognition.nodes.monitored_scene import MonitoredScene
from gam_recognition.nodes.outputs import id_prefix
from gam_recognition.nodes.scene_link import SceneLink
from gam_recognition.nodes.scene_table import SceneTable
from gam_recognition.nodes.target_frame import TargetFrame, Viewpoint
from gam_recognition.scoring.identities import Identities
from gam_recognition.srv import HoldObject

_PERIOD, _TABLE_PERIOD = 0.2, 1.0
"""Seconds between looks at one object. Each change makes MoveIt check its trajectory again."""
_STANDING = 0.015
"""Metres over a plane within which an object stands on it."""


@dataclass(eq=False)
class _Entry:
    solid: Solid
    number: int | None
    """Its id, unless part_tracker gave that."""
    checked: float
    with_depth: bool
    empty_since: float | None = None


@dataclass(eq=False)
class _Look:
    """One frame."""

    viewpoint: Viewpoint
    frame: Frame
    models: dict[str, Model]
    now: float

    @cached_property
    def depth(self) -> DepthView | None:
        camera, depth = self.frame.camera, self.frame.depth
        return DepthView(camera, depth) if camera and depth is not None else None

    def body(self, found: Detection) -> Body | None:
        mesh = rigid_mesh(self.models[found.object])
        return self.depth.body(found, mesh) if self.depth else None

    def solid(self, found: Detection) -> Solid:
        model, to_fixed = self.models[found.object], self.viewpoint.from_camera
        points = None
        if found.pose and model.root.surface and not found.parts:
            cloud = model.root.surface.cloud
            points = apply(to_fixed @ found.pose.matrix, cloud[:: 1 + len(cloud) // 600])
        elif body := self.body(found):
            points = apply(to_fixed, places.with_far_side(body))
        return solid_of(moved(found, to_fixed), rigid_mesh(model), points)


class PlanningScene:
    def __init__(self, node: ManagedNode, target: TargetFrame, identities: Identities) -> None:
        self._node, self._target, self._identities = node, target, identities
        self._link = SceneLink(node, MonitoredScene(node, self._release))
        self._prefix = id_prefix(node)
        self._table, self._table_checked = SceneTable(self._link, self._prefix), -np.inf
        self._entries: dict[str, _Entry] = {}
        self._held: set[str] = set()
        """By the service."""
        self._attached: dict[str, tuple[str, int]] = {}
        """The object and id of each that the robot holds."""
        self._frame_id = ""
        node.service(HoldObject, "hold_object", self._hold)
        node.while_active.callback(self._clear)

    def tick(self) -> None:
        scene = self._link.monitored
        scene.follow()
        if not self._node.setting("collision_objects"):
            self._clear()
        elif not scene.is_awaited:
            self._link.mend(self._held | scene.attached.keys())

    def prepare(self, viewpoint: Viewpoint, models: Sequence[Model]) -> None:
        """Before a frame is scored: take over what the scene holds under this scorer's names."""
        scene, header = self._link.monitored, viewpoint.header
        scene.follow()
        if viewpoint.problem or not self._node.setting("collision_objects"):
            return
        if header.frame_id != self._frame_id or (scene.is_awaited and not self._link.was_heard):
            self._clear()
            self._frame_id = header.frame_id
        by_name = {frame_name(self._prefix + model.name): model for model in models}
        self._follow_attached(by_name)
        for stray in self._link.strays():
            stem, _, digits = stray.id.rpartition("_")
            model = by_name.get(stem)
            if stray.id == self._table.name and stray.type.db:
                self._table.adopt(stray)
            elif digits.isdecimal() and (model or stray.type.db):
                number = None if model is None or model.has_parts else int(digits)
                self._adopt(stray, model.name if model else stray.type.key, number, header)
        self._identities.kept = {*self._attached.values()} | {
            (own.solid.object, own.number)
            for own in self._entries.values()
            if own.number is not None
        }

    def _follow_attached(self, models: dict[str, Model]) -> None:
        attached = self._link.monitored.attached
        for name in self._attached.keys() - attached.keys():
            del self._attached[name]
            self._held.discard(name)
            if name in self._entries:
                self._remove(name)
        for name in attached.keys() - self._attached.keys():
            stem, _, digits = name.rpartition("_")
            if stem in models and digits.isdecimal():
                self._attached[name] = key = models[stem].name, int(digits)
                if name not in self._entries and not models[stem].has_parts:
                    self._identities.recall(*key, None, 0)
                if self._link.monitored.is_followed:  # It will tell where the object is put down.
                    self._entries.pop(name, None)
                    self._link.forget(name)

    def _adopt(self, message: Any, name: str, number: int | None, header: Any) -> None:
        """Of an earlier run, or put down by the robot. It stays until its place is seen empty."""
        if solid := self._solid_from(message, name, header):
            self._entries[message.id] = _Entry(solid, number, -np.inf, with_depth=False)
            is_signed = bool(message.type.db)
            self._link.add(message.id, name, header, solid.pose, solid.fields(), is_there=is_signed)
            if number is not None:
                self._identities.recall(name, number, solid.centre, solid.radius)

    def _solid_from(self, message: Any, name: str, header: Any) -> Solid | None:
        pose = self._target.lookup(header.frame_id, message.header.frame_id, header.stamp)
        return None if pose is None else solid_from(message, name, pose)

    def update(
        self,
        viewpoint: Viewpoint,
        frame: Frame,
        detections: Sequence[Detection],
        models: Sequence[Model],
        searched: Collection[str],
    ) -> None:
        """The detections are in the optical frame."""
        is_on = self._node.setting("collision_objects")
        if viewpoint.problem or not is_on or self._link.monitored.is_awaited:
            return
        now = self._node.get_clock().now().nanoseconds / 1e9
        look = _Look(viewpoint, frame, {model.name: model for model in models}, now)
        seen = {messages.instance_id(found, self._prefix): found for found in detections}
        for name in [*seen, *self._entries.keys() - seen.keys()]:
            entry = self._entries.get(name)
            if entry and name in seen:
                entry.empty_since = None
            is_due = entry is None or abs(now - entry.checked) >= _PERIOD
            if not is_due or name in self._held or name in self._link.monitored.attached:
                continue
            if name in seen and seen[name].box:
                self._see(name, seen[name], look, seen.keys())
            elif entry and name not in seen:
                self._miss(name, look, entry.solid.object in searched)
        self._see_table(detections, look)

    def _see(self, name: str, found: Detection, look: _Look, seen: Collection[str]) -> None:
        header, entry, solid = look.viewpoint.header, self._entries.get(name), look.solid(found)
        if self._is_taken(name, solid, header):
            if entry:
                self._remove(name)
            return
        for other, own in list(self._entries.items()):
            is_same = own.solid.object == found.object and own.solid.is_at(solid.centre)
            if is_same and other not in {*seen, *self._held, *self._attached}:
                self._remove(other)
        if entry and entry.solid.still_describes(solid):
            pose = EqualPoses(found.symmetry).nearest(solid.pose[None], entry.solid.pose[:3, :3])[0]
            if found.pose and entry.solid.has_moved(pose, found.pose.covariance):
                entry.solid.pose = solid.pose
                self._link.move(name, header, solid.pose)
            solid = entry.solid
        else:
            self._link.add(name, found.object, header, solid.pose, solid.fields())
        number, with_depth = None if found.parts else found.instance, look.frame.depth is not None
        self._entries[name] = _Entry(solid, number, look.now, with_depth)

    def _is_taken(self, name: str, solid: Solid, header: Any) -> bool:
        """By another scorer; or by the robot, since a second copy would collide with its hand."""
        attached = self._link.monitored.attached
        in_hand = [
            self._solid_from(attached[other], solid.object, header)
            for other, (own, _) in self._attached.items()
            if own == solid.object and other in attached
        ]
        is_anywhere = None in in_hand or any(
            other not in self._attached and self._entries[other].solid.object == solid.object
            for other in self._held & self._entries.keys()
        )
        if is_anywhere and name not in self._entries:
            return True
        rivals = (
            self._solid_from(own, "", header) for own in self._link.rivals(name, solid.object)
        )
        return any(own and own.is_at(solid.centre) for own in (*in_hand, *rivals))

    def _miss(self, name: str, look: _Look, is_sought: bool) -> None:
        entry, camera = self._entries[name], look.frame.camera
        solid, entry.checked = entry.solid, look.now
        points = apply(np.linalg.inv(look.viewpoint.from_camera) @ solid.pose, solid.points)
        if camera is None or not places.is_in_image(camera, points):
            is_empty = False
        elif look.depth:
            is_empty = places.is_seen_through(look.depth, points) or (
                is_sought and places.is_in_plain_view(look.depth, points)
            )
        elif entry.with_depth:  # One frame without depth says nothing.
            return
        else:
            is_empty = is_sought
        if not is_empty:
            entry.empty_since = None
        elif entry.empty_since is None or entry.empty_since > look.now:
            entry.empty_since = look.now
        elif look.now - entry.empty_since >= self._node.setting("collision_timeout"):
            self._remove(name)

    def _see_table(self, detections: Sequence[Detection], look: _Look) -> None:
        boxed = [found for found in detections if found.box]
        if not self._node.setting("collision_table"):
            self._table.remove()
        elif boxed and abs(look.now - self._table_checked) >= _TABLE_PERIOD:
            self._table_checked, to_fixed = look.now, look.viewpoint.from_camera
            tables = [
                (moved_plane(to_fixed, body.table), apply(to_fixed, body.centre))
                for body in map(look.body, boxed[:3])
                if body and body.table is not None
                if heights(body.table, body.points).min() < _STANDING
            ]
            self._table.see(look.viewpoint.header, tables)

    def _remove(self, name: str) -> None:
        del self._entries[name]
        self._link.remove(name)

    def _clear(self) -> None:
        for name in self._entries.keys() - self._held - self._link.monitored.attached.keys():
            self._remove(name)
        self._table.remove()
        self._identities.kept = set()

    def _release(self, name: str) -> None:
        self._held -= {name} if name else set(self._held)

    def _hold(self, request: Any, response: Any) -> Any:
        known = [*self._entries, *self._attached]
        response.success = request.id in known
        if not response.success:
            response.message = (
                f"no collision object {request.id}; there are: {', '.join(known) or 'none'}"
            )
        elif request.held:
            self._held.add(request.id)
        else:
            self._held.discard(request.id)
        return response
