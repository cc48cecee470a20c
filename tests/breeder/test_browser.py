"""The breeder's jobs in a real browser, against the real command."""

import http.client
from urllib.parse import urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.agents.test_picbreeder import genome, xml
from tests.breeder.browsing import CHROMIUM, breeder, chromium, wait_until_shown
from tests.breeder.test_server import small_robot

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed, so the breeder's page is not tested")
expect.set_options(timeout=60_000)
PIXELS = """() => {
  const picture = document.getElementById("inside-picture"), canvas = new OffscreenCanvas(16, 16);
  canvas.getContext("2d").drawImage(picture, 0, 0, 16, 16);
  return picture.complete && picture.naturalWidth && canvas.getContext("2d").getImageData(0, 0, 16, 16).data.join();
}"""
ALL_FIT = """[...document.querySelectorAll("html, button, .card, .caption")].every((one) =>
  one.scrollWidth <= one.clientWidth + 1 && one.getBoundingClientRect().right <= innerWidth)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a tab. No tab may raise an error, or ask for anything from elsewhere."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(60_000)
    context.on("weberror", problems.append)
    context.on("request", lambda request: "//127.0.0.1:" in request.url or problems.append(request.url))

    def visit(address, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address)
        return page

    yield visit
    context.close()
    assert not problems


def test_pictures_are_bred_named_and_saved_through_a_reload_a_second_tab_and_a_kill(visit, tmp_path):
    name = '<img src=x onerror="alert(1)"> &amp;'
    with breeder("--out", tmp_path / "out", "--seed", 0) as (_, address):
        page, other = visit(address), visit(address)
        wait_until_shown(page, 1)
        for place in (2, 6):
            page.get_by_role("button", name=f"picture {place}", exact=True).click()
        page.reload()
        expect(page.locator("#status")).to_contain_text("2 chosen")
        for button, generation in (("Breed", 2), ("Redo children", 3), ("Undo", 2)):
            page.get_by_role("button", name=button, exact=True).click()
            wait_until_shown(page, generation)
        wait_until_shown(other, 2)

        page.get_by_role("button", name="Look inside picture 4", exact=True).click()
        before = page.wait_for_function(PIXELS).json_value()
        assert page.locator("#graph canvas").count() > 8
        page.get_by_role("slider", name="→ brightness").first.fill("-0.3")
        page.wait_for_function(f"before => ![before, false, 0].includes(({PIXELS})())", arg=before)
        page.locator("#size").fill("300")
        with page.expect_download() as download:
            page.get_by_role("button", name="PNG").click()
        with Image.open(download.value.path()) as picture:
            assert picture.size == (300, 300) and download.value.suggested_filename == "picture-2-3.png"
        page.get_by_role("textbox", name="Name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#inside-title")).to_have_text(name)
    expect(other.locator("#error")).to_contain_text("every step is saved")

    with breeder("--out", tmp_path / "out") as (_, address):
        page = visit(address)
        wait_until_shown(page, 4)
        page.get_by_role("link", name="Gallery").click()
        expect(page.locator("#favourites .caption")).to_have_text([name])
        page.get_by_role("link", name="Ancestors").click()
        page.get_by_role("button", name="Ancestor 1-5").click()
        page.get_by_role("button", name="Breed from this").click()
        wait_until_shown(page, 5)
        expect(page.locator("#status")).to_contain_text("Generation 2")


def test_a_double_click_acts_once_and_nothing_that_was_shown_or_typed_is_lost(visit, tmp_path):
    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    def double_click(target):
        """With time between the clicks for the page to change."""
        target.hover()
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            page.wait_for_timeout(400)

    def stored(key):
        return page.request.get(address + "state").json()[key]

    with breeder("--out", tmp_path / "out", "--seed", 0) as (_, address):
        page = visit(address)
        wait_until_shown(page, 1)
        button("picture 1").click()
        double_click(button("Breed"))
        wait_until_shown(page, 2)
        button("Undo").click()
        wait_until_shown(page, 1)
        double_click(button("picture 5"))
        wait_until_shown(page, 3)
        assert stored("parents") == ["1-4"]

        double_click(button("Look inside picture 9"))
        expect(button("Reset weights")).to_be_disabled()
        page.get_by_role("slider", name="→ brightness").first.fill("-0.3")
        page.get_by_role("textbox", name="Name").fill("Moth")
        page.keyboard.press("Escape")
        button("Look inside picture 9").click()
        expect(page.get_by_role("slider", name="→ brightness").first).to_have_value("-0.3")
        expect(page.get_by_role("textbox", name="Name")).to_have_value("Moth")
        double_click(button("Keep in gallery"))
        expect(page.locator("#inside-title")).to_have_text("Moth")
        expect(page.locator("#inside-draft")).to_be_hidden()
        double_click(button("Close"))
        button("Keep picture 2 in the gallery").click()

        page.get_by_role("link", name="Gallery").click()
        expect(page.locator("#favourites .card")).to_have_count(2)
        double_click(page.locator("#favourites .star").first)
        expect(page.locator("#removed .caption")).to_have_text(["Moth"])
        page.locator("#removed .star").click()
        expect(page.locator("#favourites .caption")).to_have_text(["", "Moth"])

        page.get_by_role("link", name="History").click()
        expect(page.locator("#steps li")).to_have_count(4)
        double_click(page.get_by_role("button", name="Step 2:"))
        wait_until_shown(page, 2)
        expect(page.locator("#status")).to_contain_text("Choose one or more")
        (source := tmp_path / "mine.xml").write_text(xml(*genome(["ink"])))
        with page.expect_file_chooser() as chooser:
            button("Open a file").click()
        chooser.value.set_files(source)
        wait_until_shown(page, 5)

        connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
        connection.request("POST", "/open", headers={"Content-Length": "500000000"})  # and no byte of it is sent
        assert connection.getresponse().status == 413
        connection.close()


def test_it_works_by_keyboard_at_the_width_of_a_phone(visit, tmp_path):
    with breeder("pictures", "--out", tmp_path, "--seed", 0) as (_, address):
        page = visit(address, 360)
        wait_until_shown(page, 1)
        for key in ("ArrowRight", "ArrowRight", "Space", "ArrowDown", "Space", "b"):
            page.keyboard.press(key)
        wait_until_shown(page, 2)
        assert page.request.get(address + "state").json()["parents"] == ["1-1", "1-4"]
        expect(page.get_by_role("button", name="picture 5", exact=True)).to_be_focused()
        page.keyboard.press("s")
        expect(page.locator("#grid .star").nth(4)).to_have_text("★")
        assert page.evaluate(ALL_FIT)
        page.keyboard.press("i")
        expect(page.get_by_role("dialog")).to_be_visible()
        assert page.evaluate("[document.documentElement, inside].every(one => one.scrollWidth <= 360)")
        page.keyboard.press("Escape")
        page.keyboard.press("u")
        wait_until_shown(page, 1)


def test_robots_start_to_move_and_evolution_hands_back(visit, tmp_path):
    with breeder("--from", small_robot(tmp_path), "--out", tmp_path / "out") as (_, address):
        page = visit(address)
        expect(page.locator("#grid .caption").last).to_contain_text("lengths")
        expect(page.locator("#grid img[src*=film]")).to_have_count(15)
        page.get_by_role("button", name="robot 1", exact=True).click()
        page.locator("#generations").fill("2")
        page.get_by_role("button", name="Let evolution run").click()
        expect(page.locator("#status")).to_contain_text("Generation 3")
        expect(page.locator("#evolving")).to_be_hidden()
        expect(page.locator("#grid .caption").first).to_contain_text("lengths")
        page.get_by_role("button", name="Look inside robot 1", exact=True).click()
        expect(page.locator("#inside-caption")).to_contain_text("body lengths")
        with page.expect_download() as download:
            page.get_by_role("button", name="STL").click()
        shown = page.request.get(address + "state").json()["shown"]
        assert download.value.suggested_filename == f"robot-{shown}-0.stl"
        page.route("**/download.vxa*", lambda route: route.fulfill(status=400, json={"error": "It is empty."}))
        page.get_by_role("button", name="VoxCAD").click()
        expect(page.locator("#inside-error")).to_have_text("It is empty.")
        page.keyboard.press("Escape")
        expect(page.locator("#error")).to_be_hidden()

        for what in ("trial", "portrait"):
            page.route(f"**/{what}*", lambda route: route.abort())
        page.route("**/state", lambda route: route.abort())
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("#status")).to_contain_text("Generation 1")
        expect(page.locator("#error")).to_contain_text("every step is saved")
        page.unroute_all()  # as when the breeder is started again
        expect(page.locator("#grid .caption").last).to_contain_text("lengths")
        wait_until_shown(page, 1)
