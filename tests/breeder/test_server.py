"""The breeder's jobs, through its requests and without a browser."""

import errno
import io
import json
import os
import shutil
import socket
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PIL import Image

import phenogym
from phenogym import InputError
from phenogym.breeder.app import Breeder
from phenogym.breeder.robots import Robots
from phenogym.breeder.serving import serve
from phenogym.breeder.store import Store
from phenogym.breeder.studio import opened
from phenogym.envs.softbot import read_vxa
from tests.agents.test_picbreeder import genome, painted, xml
from tests.conftest import ROOT
from tests.helpers import DESIGN, PICTURE, wait_until

SMALL_ROBOTS = {"size": 4, "cycles": 1, "settle": 0}


class Page:
    def __init__(self, client):
        self.client = client

    @property
    def state(self):
        return self.client.get("/state").json

    def act(self, do, status=200, **fields):
        response = self.client.post("/act", json={"do": do} | fields)
        assert response.status_code == status, response.text
        return response.json

    def picture(self, member, size=24, **parameters):
        data = self.client.get(f"/{member}/download.png", query_string={"size": size} | parameters).data
        return np.array(Image.open(io.BytesIO(data)), float)

    def pictures(self):
        return np.array([self.picture(member) for member in self.state["members"]])


@contextmanager
def page_of(folder, kind=None, source=None):
    with opened(folder, kind, source and str(source), 0) as studio, closing(Breeder(studio, 80)) as breeder:
        yield Page(breeder.app.test_client())


@pytest.fixture
def page(tmp_path):
    with page_of(tmp_path / "out") as page:
        yield page


def small_robot(folder, **options):
    members = phenogym.Population("cppn", DESIGN, env_kwargs=SMALL_ROBOTS | options, size=10).ask()
    scores = [result.fitness for result in phenogym.evaluate_population(members, DESIGN, env_kwargs=SMALL_ROBOTS)]
    members[np.argmax(scores)].save(folder / "robot.npz")
    return folder / "robot.npz"


def test_first_pictures_differ_and_children_take_after_their_parents_as_the_strength_says(page):
    first = page.pictures()
    gaps = np.abs(first[:, None] - first).mean(axis=(2, 3, 4))
    assert len(first) == 15 and first.std(axis=(1, 2)).mean(axis=1).min() > 30 and np.sort(gaps)[:, 1].min() > 30
    changes = []
    for strength in (0.125, 4):
        page.act("breed", chosen=["1-2"], controls={"strength": strength})
        changes.append(np.abs(page.pictures() - first[2]).mean(axis=(1, 2, 3)))
    assert changes[0].min() > 0 and np.median(changes[0]) < np.median(changes[1]) / 2


def test_redo_undo_forward_and_branching_survive_a_restart(tmp_path):
    with page_of(tmp_path) as page:
        page.act("breed", chosen=["1-0", "1-4"])
        bred = page.pictures()
        assert page.act("redo")["parents"] == ["1-0", "1-4"] and (page.pictures() != bred).any()
        page.act("breed", chosen=["3-1"])
        assert [page.act(step)["shown"] for step in ("undo", "undo", "undo", "undo", "forward")] == [3, 2, 1, 1, 2]
        before = page.act("name", chosen=["4-7"], name="Ünë <b>")
    with page_of(tmp_path) as page:
        assert page.state == before and (page.pictures() == bred).all()
        assert page.act("breed", chosen=["4-7"])["generation"] == 4
        tree = {node["id"]: node["parents"] for node in page.client.get("/ancestors").json}
        assert {"1-0", "1-4"} >= set(tree.pop("3-1")) != set() and tree == {"1-0": [], "1-4": [], "4-7": ["3-1"]}
        name = page.client.get("/4-7/download.png").headers["Content-Disposition"]
        assert name.endswith("filename*=UTF-8''%C3%9Cn%C3%AB-b.png")


def test_every_step_can_be_reopened_and_a_look_in_grey_keeps_the_way_forward(page):
    page.act("breed", chosen=["1-0"])
    page.act("undo")
    assert [page.act("colour", colour=colour)["shown"] for colour in (False, True, False, True)] == [3, 1, 3, 1]
    assert page.act("forward")["shown"] == 2
    page.act("undo")
    page.act("breed", chosen=["1-1"])
    assert [step["step"] for step in page.client.get("/history").json] == [4, 3, 2, 1]
    assert page.act("reopen", step=2)["parents"] == ["1-0"] and "no member" in page.act("reopen", 400, step=5)["error"]


def test_a_removed_favourite_comes_back_with_its_name(tmp_path):
    with page_of(tmp_path) as page:
        page.act("name", chosen=["1-2"], name="Moth")
        assert not page.act("remove", chosen=["1-2"])["favourites"]
    with page_of(tmp_path) as page:
        assert page.state["removed"] == [["1-2", "Moth"]]
        state = page.act("name", chosen=["1-2"])
        assert (state["favourites"], state["removed"]) == ([["1-2", "Moth"]], [])


def test_a_cross_has_both_its_parents_among_the_ancestors(page):
    members = page.act("breed", chosen=["1-0", "1-4"])["members"]
    page.act("breed", chosen=members)
    parents = {tuple(node["parents"]) for node in page.client.get("/ancestors").json if node["id"] in members}
    assert parents == {("1-0",), ("1-4",), ("1-0", "1-4"), ("1-4", "1-0")}


def test_colour_only_keeps_the_shape_of_a_grey_parent(page):
    page.act("colour", colour=False)
    grey = page.picture("2-3")
    page.act("breed", chosen=["2-3"], controls={"aim": "colour"})
    assert np.abs(page.pictures().max(axis=3) - grey[..., 0]).max() <= 1 and np.ptp(page.pictures(), axis=3).mean() > 10
    kept = page.act("keep", chosen=["2-3"], weights={0: 0.5}, controls={"aim": "colour"})["parents"][0]
    assert (page.picture(kept) == page.picture("2-3", weights='{"0": 0.5}')).all() and page.state["colour"]


def test_children_resemble_their_parent_however_much_each_weight_matters(page):
    """A family that is bred hard for its detail has a deep network with large weights."""
    for _ in range(6):
        detail = np.abs(np.diff(page.pictures().max(axis=3))).mean(axis=(1, 2))
        parent = page.state["members"][detail.argmax()]
        page.act("breed", chosen=[parent], controls={"strength": 4})
    light = page.picture(parent, 32).max(axis=2)
    changes = []
    for member in page.act("breed", chosen=[parent])["members"]:
        changes.append(np.sqrt(np.square(page.picture(member, 32).max(axis=2) - light).mean()) / light.std())
    assert 0.3 < max(changes) <= 0.901


def test_a_file_is_opened_from_the_page(page, tmp_path):
    (source := tmp_path / "mine.xml").write_text(xml(*genome(["ink"])))
    assert page.client.post("/open?name=../mine.xml", data=source.read_bytes()).json["shown"] == 2
    assert np.abs(page.picture("2-0", 12) - 255 * painted(phenogym.load_policy(source))).max() <= 0.51
    refusal = page.client.post("/open?name=notes.xml", data=b"text").json["error"]
    assert refusal.startswith("Cannot read notes.xml as a Picbreeder genome")
    robot = small_robot(tmp_path).read_bytes()
    assert "robot.npz makes robots" in page.client.post("/open?name=robot.npz", data=robot).json["error"]
    assert page.state["shown"] == 2


def test_a_record_is_stored_before_it_is_announced_and_is_a_distance(tmp_path, monkeypatch):
    seen, distance = [], Robots.distance

    def watched(robots, member):
        if state := page.state["evolving"]:
            stored = Store(tmp_path / "out")
            seen.append((state["best"], stored.member(f"{stored.read_state().shown}-0")))
        return distance(robots, member)

    with page_of(tmp_path / "out", source=small_robot(tmp_path, cost="voxels")) as page:
        monkeypatch.setattr(Robots, "distance", watched)
        page.act("evolve", chosen=["1-3"], generations=2)
        wait_until(lambda: not page.state["evolving"])
    records = dict(seen[1:])
    assert len(records) > 1
    for best, first in records.items():
        assert Robots().film(first).distance == pytest.approx(best)


def test_grey_is_the_brightness_and_a_change_of_colour_keeps_it(page):
    coloured = page.pictures()
    page.act("colour", colour=False)
    assert np.abs(page.pictures() - coloured.max(axis=3, keepdims=True)).max() <= 1
    page.act("breed", chosen=["1-3"], controls={"aim": "colour"})
    assert np.abs(page.pictures().max(axis=3) - coloured[3].max(axis=2)).max() <= 1
    assert len(np.unique(page.pictures(), axis=0)) == 15


def test_a_moved_weight_is_drawn_kept_and_downloaded(page, tmp_path):
    link = page.client.get("/1-5/graph").json["links"][-1]
    weights = json.dumps({link["place"]: link["weight"] + 1})
    moved = page.picture("1-5", weights=weights)
    assert (moved != page.picture("1-5")).any()
    assert (
        page.client.get("/1-5/patterns").data
        != page.client.get("/1-5/patterns", query_string={"weights": weights}).data
    )
    page.act("keep", chosen=["1-5"], weights=json.loads(weights))
    (tmp_path / "kept.npz").write_bytes(page.client.get("/2-0/download.npz").data)
    assert np.abs(255 * painted(phenogym.load_policy(tmp_path / "kept.npz"), 24) - moved).max() <= 0.51
    large = page.picture("2-0", 300)
    assert np.abs(255 * painted(phenogym.load_policy(tmp_path / "kept.npz"), 300) - large).max() <= 0.51


def test_it_starts_from_a_grey_genome_once_and_can_colour_it(tmp_path):
    (source := tmp_path / "mine.xml").write_text(xml(*genome(["ink"])))
    with page_of(tmp_path / "out", source=source) as page:
        assert np.abs(page.picture("1-0", 12) - 255 * painted(phenogym.load_policy(source))).max() <= 0.51
        page.act("colour", colour=True)
        assert np.ptp(page.picture("2-0"), axis=2).mean() > 10
    with page_of(tmp_path / "out", source=source) as page:
        assert page.state["shown"] == 2


def test_it_starts_from_a_run_of_cppn_which_cannot_be_crossed_with_picbreeders(tmp_path):
    run = phenogym.train(PICTURE, "cppn", generations=1, population=9, out=tmp_path / "run", report=False)
    with page_of(tmp_path / "out", source=run.folder) as page:
        assert np.abs(page.picture("1-0", 12) - 255 * painted(run.champion)).max() <= 0.51
        assert page.state["colour"] is None and "Only Picbreeder's" in page.act("colour", 400)["error"]
        page.act("restart")
        assert "cannot be crossed" in page.act("breed", 400, chosen=["1-0", "2-0"])["error"]


def test_robots_go_as_far_as_in_their_task_and_evolution_takes_them_further(tmp_path):
    with page_of(tmp_path / "out", source=small_robot(tmp_path)) as page:
        expected = phenogym.evaluate(phenogym.load_policy(tmp_path / "robot.npz"), DESIGN, 1, env_kwargs=SMALL_ROBOTS)
        assert page.client.get("/1-0/trial").json["distance"] == pytest.approx(expected.mean) and expected.mean > 0
        for what in ("film", "download.gif"):
            assert Image.open(io.BytesIO(page.client.get(f"/1-0/{what}").data)).n_frames > 5
        (tmp_path / "body.vxa").write_bytes(page.client.get("/1-0/download.vxa").data)
        assert read_vxa(tmp_path / "body.vxa") and len(page.client.get("/1-0/download.stl").data) % 50 == 84 % 50
        page.act("evolve", chosen=["1-0"], generations=3)
        wait_until(lambda: not page.state["evolving"])
        distances = [page.client.get(f"/{member}/trial").json["distance"] for member in page.state["members"]]
        assert distances == sorted(distances, reverse=True) and distances[0] > expected.mean
        assert page.state["generation"] == 4 and page.act("undo")["shown"] == 1
        assert page.act("evolve", chosen=["1-0"], generations=200)["evolving"] and not page.act("stop")["evolving"]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "breeder.example"}, {"Host": "localhost:81"}, {"Origin": "http://localhost:81"}, {"Origin": "null"},
     {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}],
)  # fmt: skip
def test_other_sites_and_host_names_are_refused(page, headers):
    assert page.client.post("/act", json={"do": "restart"}, headers=headers).status_code == 403
    assert page.client.get("/1-0/portrait", headers=headers).status_code == 403 and page.state["shown"] == 1


def test_bad_requests_and_a_full_disk_change_nothing(page, monkeypatch):
    before = page.state
    for fields in (
        {"chosen": []},
        {"chosen": ["9-0"]},
        {"chosen": ["1-15"]},
        {"chosen": ["../x"]},
        {"controls": {"aim": 1}},
    ):
        assert page.act("breed", 400, **{"chosen": ["1-0"]} | fields)["error"]
    for address in ("portrait?size=0", "portrait?weights={", 'graph?weights={"999":1}', "download.png?size=8193"):
        assert page.client.get(f"/1-0/{address}").status_code == 400
    assert page.client.post("/act", data='{"do": "restart"}').status_code == 415
    assert "no fitness" in page.act("evolve", 400, chosen=["1-0"])["error"]

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in page.act("breed", 507, chosen=["1-0"])["error"] and page.state == before


def test_mistakes_at_the_start_have_clear_messages(tmp_path):
    def refused(message, kind=None, folder=tmp_path / "new", source=None, port=0):
        with pytest.raises(InputError, match=message):
            serve(kind, port, folder, source, 0, False)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused("Give another --port", port=taken.getsockname()[1])
    refused("Did you mean 'robots'", "robot")
    refused("The breeder takes a CPPN", source="zoo:maze-neat")
    refused("makes robots, not pictures", "pictures", source="zoo:softbot-cppn")
    refused("no policy file", source="absent.zip")
    assert not list(tmp_path.iterdir())
    with page_of(tmp_path / "used"):
        refused("Another breeder", folder=tmp_path / "used")
    refused("holds pictures, not robots", "robots", tmp_path / "used")
    refused("not an empty folder", folder=tmp_path)
    (tmp_path / "used/breeder.json").write_text("{")
    refused("Restore it from a copy", folder=tmp_path / "used")


def test_a_stored_folder_opens_and_paints_as_it_did(tmp_path):
    stored = ROOT / "tests/fixtures/breeder-2"
    with page_of(shutil.copytree(stored / "folder", tmp_path / "out")) as page:
        assert page.state["favourites"] == [["2-3", "Kept"]] and page.state["shown"] == 2
        assert np.abs(page.picture("2-3", 32) - np.array(Image.open(stored / "kept.png"))).max() <= 1
        assert page.act("breed", chosen=["2-3"])["generation"] == 3
