"""Code, diffs, Markdown and attachments, as Chromium shows them on a phone."""

from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.bots.web.chromium import PHONE, button
from tests.bots.web.conftest import PNG, REGION
from tests.bots.web.test_attachments import SCRIPTED, attached

SOURCE = (Path(__file__).parents[3] / "core/model/machine.py").read_text()


def action(name, **args):
    return {"id": "go", "action": {"name": name, "args": args}}


@pytest.fixture
async def site(serve):
    return await serve(timing_web_highlight_s="60")


@pytest.mark.parametrize("scheme", ["light", "dark"])
async def test_a_long_file_is_whole_coloured_numbered_and_copied_without_its_numbers(site, visit, scheme):
    content = (SOURCE * 2).strip()
    await site.ask(action("Write", file_path="machine.py", content=content))
    page = await visit(site, color_scheme=scheme, permissions=["clipboard-read"], **PHONE)
    block = page.locator("pre").last
    await expect(block.locator(".row").last).to_have_attribute("data-number", str(content.count("\n") + 1))
    assert (await block.bounding_box())["width"] > 370
    assert await page.evaluate("document.documentElement.scrollWidth") == 390
    colours = {
        await block.locator(kind).first.evaluate("(piece) => getComputedStyle(piece).color")
        for kind in (".row", ".keyword", ".string", ".comment")
    }
    assert len(colours) == 4
    await block.evaluate("(block) => getSelection().selectAllChildren(block)")
    await page.keyboard.press("Control+C")
    assert await page.evaluate("navigator.clipboard.readText()") == content


async def test_a_wrapped_row_cannot_pass_for_a_new_one(site, visit):
    await site.ask(action("Bash", command="echo " + "word " * 40 + "\nls"))
    page = await visit(site, **PHONE)
    rows = page.locator("pre").last.locator(".row")
    await expect(rows).to_have_count(2)
    wrapped, short = await rows.evaluate_all("""(rows) => rows.map((row) => {
        const range = new Range();
        range.selectNodeContents(row);
        const starts = new Map([...range.getClientRects()].reverse().map(({ top, left }) => [top, left]));
        const bar = parseFloat(getComputedStyle(row, "::after").height);
        return { starts: [...starts.values()].reverse(), bar };
    })""")
    first, *rest = wrapped["starts"]
    assert rest and min(rest) > first == short["starts"][0]
    assert wrapped["bar"] > 0 == short["bar"]


async def test_a_one_line_change_in_a_hundred_fits_one_screen(site, visit):
    old = "".join(f"limit_{number} = 100\n" for number in range(100))
    new = old.replace("limit_50 = 100", "limit_50 = 900")
    await site.ask(action("Edit", file_path="limits.py", old_string=old, new_string=new), agent="shop")
    page = await visit(site, **PHONE)
    await expect(page.locator(".changed")).to_have_text(["1", "9"])
    await expect(page.get_by_role("heading", level=2)).to_contain_text("shop ·")
    for shown in (page.locator(".removed"), page.locator(".added"), button(page, "Approve")):
        await expect(shown).to_be_in_viewport(ratio=1)


async def test_markdown_and_previews(site, visit):
    options = [
        {"label": "Grid", "description": "Uses `grid`", "preview": "[a] [b]\n[c] [d]"},
        {"label": "List", "description": "See https://example.com/list"},
    ]
    context = "## Plan\n\n- Edit main.py and `__init__.py` for <T>\n\n```sh\nmake test\nmake lint\n```"
    await site.ask({"question": "Which **layout**?", "options": options}, context=context)
    page = await visit(site, **PHONE)
    card = page.locator("article")
    await expect(card.locator("strong")).to_have_text(["layout", "Plan"])
    await expect(card).to_contain_text("• Edit main.py and __init__.py for <T>")
    await expect(card.locator("pre")).to_have_text(["make test\nmake lint", "[a] [b]\n[c] [d]"])
    await expect(card.get_by_role("link")).to_have_text(["https://example.com/list", "Record"])
    await expect(card.locator("button a, button pre")).to_have_count(0)
    await expect(button(page, "Grid Uses grid").locator("code")).to_have_text("grid")


async def test_a_picture_is_shown_and_a_drawing_with_a_script_is_only_text(site, visit):
    await site.ask(REGION, attachments=[attached("shot.png", PNG), {"name": "logo.svg", "text": SCRIPTED}])
    page = await visit(site, **PHONE)
    await expect(page.get_by_alt_text("shot.png")).to_have_js_property("naturalWidth", 1)
    async with page.context.expect_page() as opening:
        await page.get_by_role("link", name="logo.svg").click()
    opened = await opening.value
    await expect(opened.locator("body")).to_have_text(SCRIPTED)
    assert await opened.title() != "ran"


async def test_the_history_only_links_to_a_large_ask(site, visit):
    await site.ask(action("Write", file_path="<b>machine.py", content=SOURCE * 4 + "# the end"))
    page = await visit(site, **PHONE)
    await button(page, "Approve").click()
    await expect(page.get_by_text("Approved by ana").first).to_be_visible()
    await page.get_by_role("link", name="History").click()
    await expect(page.get_by_role("heading", name="<b>machine.py")).to_be_visible()
    await expect(page.locator(".status")).to_have_text("✅ Approved by ana")
    assert len(await page.content()) < 10_000
    await page.get_by_role("link", name="Full text").click()
    await expect(page.get_by_text("# the end").first).to_be_visible()


async def test_the_history_folds_long_text_and_keeps_all_of_it(site, visit):
    await site.ask(action("Write", file_path="machine.py", content=SOURCE + "# the end"))
    page = await visit(site, **PHONE)
    await button(page, "Approve").click()
    await expect(page.get_by_text("Approved by ana").first).to_be_visible()
    await page.get_by_role("link", name="History").click()
    await expect(page.locator(".status")).to_be_in_viewport()
    await page.get_by_text("Full text").click()
    await expect(page.get_by_text("# the end")).to_be_visible()
