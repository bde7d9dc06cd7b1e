import pytest
from playwright.sync_api import expect
from test_room import save

from support import tugtest

pytestmark = pytest.mark.browser


def test_a_click_on_a_set_that_was_deleted_meanwhile_is_explained(launch, page):
    save("Quiz", "Friction slows it.")
    page.goto(f"{launch().url}/your_data?tab=Saved+sets")
    expect(page.get_by_role("button", name="Change")).to_be_visible()
    assert tugtest("data", "delete", "Quiz").status == 0
    page.get_by_role("button", name="Change").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("There is no saved set named 'Quiz'")
    page.get_by_role("button", name="Back to the page").click()
    expect(page.get_by_text("Nothing is saved yet")).to_be_visible()
