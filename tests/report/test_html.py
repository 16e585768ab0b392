"""--html, in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from report_inputs import HOSTILE, finding, frame, write_crash_file

FOLDER = Path(__file__).resolve().parent
FUZZ = ["fuzz", FOLDER / "tiles.cu", "--runs", 400, "--seed", 1]


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("chromium and its driver are not on PATH")
    from selenium import webdriver  # only scripts/test --all installs it

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox refuses to start as root, which is who runs tests in a container.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, browser, tilefuzz):
        self.browser = browser
        self.tilefuzz = tilefuzz

    def open(self, *arguments):
        result = self.tilefuzz(*arguments, "--html", "r.html")
        assert result.returncode != 2, result.stderr
        self.browser.get((self.tilefuzz.folder / "r.html").as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [node.get_attribute("textContent") for node in self.all(selector)]

    def choose(self, label, text):
        (select,) = self.all(f"select[aria-label='{label}']")
        select.find_element("xpath", f"option[.='{text}']").click()

    def map_cells(self):
        """The look of each cell, by where it lies."""
        cells = self.all(".map button")
        return {
            cell.get_attribute("title").split(":")[0]: cell.get_attribute("class") for cell in cells
        }


@pytest.fixture
def page(browser, tilefuzz):
    yield Page(browser, tilefuzz)
    assert browser.get_log("browser") == []


def test_the_page_is_one_file_in_which_no_name_is_markup(tilefuzz):
    name = write_crash_file(tilefuzz.folder / "c.json", finding("a.cu", 1, kernel=HOSTILE))
    tilefuzz("show", name, "--html", "r.html")
    text = (tilefuzz.folder / "r.html").read_text()
    assert text.count("</script>") == 2
    assert "<img" not in text
    assert re.findall(r"\b(?:href|src)=\"([^\"]*)", text) == ["data:,"]


def test_a_crash_file_cannot_pull_other_files_into_the_page(tilefuzz):
    private = tilefuzz.folder / "private.txt"
    private.write_text("not for the page\n")
    tilefuzz(
        "show",
        write_crash_file(tilefuzz.folder / "c.json", finding(private, 1)),
        "--html",
        "r.html",
    )
    assert "not for the page" not in (tilefuzz.folder / "r.html").read_text()


@pytest.mark.heavy
def test_a_finding_shows_its_line_and_each_lanes_bytes(page):
    page.open(*FUZZ)
    assert page.texts("h1") == ["Failed: 1 error"]
    assert page.texts(".finding .culprit")[0].endswith("// BUG")
    assert page.texts(".tile rect.at-fault") == ["lane 6: 4 bytes at offset 24, at fault"]
    assert page.texts(".tile .lane") == list("0123456")

    # The lane at fault lies on the padding that follows the first row.
    culprit, padding = (page.all(f".tile rect.{name}")[0].rect for name in ("at-fault", "padding"))
    assert (culprit["x"], culprit["y"]) == pytest.approx((padding["x"], padding["y"]), abs=1)
    (unreached,) = page.texts("#lines .unreached")
    assert unreached.endswith("// never reached")


@pytest.mark.heavy
def test_the_map_opens_on_the_axis_that_matters_and_takes_any_other(page):
    page.open(*FUZZ)
    assert page.texts("select[aria-label='across'] option:checked") == ["columns"]
    page.choose("up", "rows")
    assert page.map_cells() == {
        f"columns={columns} rows={rows}": "all-fail" if columns > 5 else "all-pass"
        for columns in range(1, 9)
        for rows in (2, 3)
    }
    page.choose("across", "unused")
    assert set(page.map_cells().values()) == {"some-fail"}
    page.all(".map button")[0].click()
    assert set(page.texts(".picked .badge")) == {"passed", "out-of-bounds"}


@pytest.mark.heavy
def test_a_sweep_has_a_matrix_whose_cells_lead_to_one_finding(page):
    page.open("sweep", *FUZZ[1:], "--build", "O3,G", "--arch", "sm_80,sm_90a", "--device", "cpu")
    assert page.texts(".matrix th") == ["", "sm_80", "sm_90a", "O3", "G"]
    links = page.all(".matrix td.failed a")
    assert len(links) == 4
    links[3].click()
    assert len(page.all(".finding")) == len(page.all(".finding:target")) == 1
    assert page.texts("h1") == ["Failed: 1 error"]
    page.choose("up", "--build")
    assert page.map_cells()["columns=6 --build=G"] == "all-fail"


@pytest.mark.heavy
def test_names_and_source_stay_text(page):
    source = page.tilefuzz.folder / "<b>.cu"
    source.write_bytes(b"// \xff </script><img src=x>\nout[i] = in[i];\n")
    stored = finding(
        source,
        2,
        kernel=HOSTILE,
        message=HOSTILE,
        related=[{"label": HOSTILE, "stack": [frame("__proto__", 1)]}],
        object={"name": HOSTILE, "size_bytes": 8, "offset_bytes": 8},
        access={"direction": "read", "size_bytes": 4},
    )
    page.open(
        "show",
        write_crash_file(page.tilefuzz.folder / "c.json", stored, "<img src=x>", {"T": HOSTILE}),
    )
    assert page.texts(".finding h3")[0].endswith(HOSTILE)
    assert page.texts(".chip.failed") == [f"T={HOSTILE}"]
    assert "1// \ufffd </script><img src=x>" in page.texts(".excerpt div")
    assert page.all("img") == []


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("offset", "size"), [(-(2**62), 4), (2**62, 16), (2**35 - 8, 2**31), (-3, 8)]
)
def test_a_wild_access_to_a_huge_object_still_has_a_small_picture(page, offset, size):
    stored = finding(
        "a.cu",
        1,
        object={"name": "a", "size_bytes": 2**35, "offset_bytes": offset},
        touches=[{"lanes": [0], "offset_bytes": offset, "size_bytes": size, "at_fault": True}],
    )
    page.open("show", write_crash_file(page.tilefuzz.folder / "c.json", stored))
    assert page.all(".tile rect.at-fault")
    assert page.all(".tile svg")[0].rect["height"] < 400


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("shape", "pitch", "first", "step", "rows"),
    [
        pytest.param([1, 1], 1, 0, 1, ["0"], id="one-element"),
        pytest.param([1, 2], 2, 0, 1, ["[0, :]"], id="along-a-row"),
        pytest.param([2, 3], 4, 4, 1, ["[0, :]", "[1, :]"], id="along-the-last-pitched-row"),
        pytest.param([1, 2], 2, 2, 1, ["[0, :]", "[1, :]"], id="along-a-row-past-the-end"),
        pytest.param([1, 2], 2, 0, 2, [f"[{row}, :]" for row in range(32)], id="down-a-column"),
    ],
)
def test_only_an_overrun_of_rows_draws_more_rows(page, shape, pitch, first, step, rows):
    size = (shape[0] - 1) * pitch + shape[1]
    elements = [first + lane * step for lane in range(32)]
    layout = {"element_bytes": 4, "shape": shape, "strides": [pitch, 1]}
    stored = finding(
        "a.cu",
        1,
        object={"name": "a", "size_bytes": 4 * size, "offset_bytes": 4 * size} | layout,
        touches=[
            {"lanes": [lane], "offset_bytes": 4 * at, "size_bytes": 4, "at_fault": at >= size}
            for lane, at in enumerate(elements)
        ],
    )
    page.open("show", write_crash_file(page.tilefuzz.folder / "c.json", stored))
    assert page.texts(".tile svg text[text-anchor='end']")[1:] == rows
    places = {(touch.rect["x"], touch.rect["y"]) for touch in page.all(".tile rect.touch")}
    assert len(places) == 32


def cells(first_lane, lanes, first_column, columns):
    return {
        "first_lane": first_lane,
        "lanes": lanes,
        "first_column": first_column,
        "columns": columns,
    }


def open_tensor_finding(page, **picture):
    stored = finding(
        "a.cu",
        1,
        space="tensor",
        related=[{"label": "the earlier load"}],
        tensor_memory={"allocated": [cells(0, 128, 0, 128)]} | picture,
    )
    page.open("show", write_crash_file(page.tilefuzz.folder / "c.json", stored))
    return page.all(".tensor rect.unallocated")[0].rect


@pytest.mark.heavy
def test_a_race_in_tensor_memory_shows_both_accesses_in_their_place(page):
    whole = open_tensor_finding(
        page,
        touched=[cells(0, 128, 0, 128)],
        earlier=[cells(32, 32, 64, 128)],
        at_fault=[cells(32, 32, 64, 64)],
    )
    assert page.texts(".tensor svg rect title") == [
        "allocated: lanes 0-127, columns 0-127",
        "this instruction: lanes 0-127, columns 0-127",
        "at fault: lanes 32-63, columns 64-127",
        "the earlier load: lanes 32-63, columns 64-191",
    ]
    fault = page.all(".tensor rect.at-fault")[0].rect
    assert fault["x"] - whole["x"] == pytest.approx(whole["width"] / 8, abs=2)
    assert fault["y"] - whole["y"] == pytest.approx(whole["height"] / 4, abs=2)
    assert page.all(".tensor .ring") == []


@pytest.mark.heavy
def test_one_cell_of_tensor_memory_is_ringed_and_named(page):
    open_tensor_finding(page, at_fault=[cells(64, 1, 66, 1)])
    assert page.texts(".tensor figcaption") == ["at fault: lane 64, column 66"]
    assert page.all(".tensor .ring")[0].rect["width"] >= 20


@pytest.mark.heavy
@pytest.mark.parametrize("column", [512, 65000])
def test_columns_beyond_tensor_memory_are_drawn_beside_it(page, column):
    whole = open_tensor_finding(page, at_fault=[cells(0, 32, column, 16)])
    fault, picture = (page.all(f".tensor {part}")[0].rect for part in ("rect.at-fault", "svg"))
    assert whole["x"] + whole["width"] - 2 <= fault["x"] < picture["x"] + picture["width"]
    assert whole["width"] > picture["width"] / 3
