import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_each_preset_fills_the_planner(launch, page, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "nothing"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    page.goto(f"{launch('--model', 'reference:follow').url}/runs")
    for preset, label, value in (
        ("The mediation paper", "Examples a set", "0"),
        ("The graph paper", "Pairs a test", "128"),
        ("Quick look", "Examples a set", "8"),
    ):
        page.get_by_text(preset, exact=True).click()
        expect(page.get_by_role("spinbutton", name=label)).to_have_value(value)
