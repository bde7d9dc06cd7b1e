"""The Causal graph page before any model is loaded."""

from audit_support import audit
from streamlit.testing.v1 import AppTest

from tugtest.runs import recorded
from tugtest.runs.records import find_run
from tugtest.runs.store import Store


def causal_graph():
    from tugtest.ui.causal.page import causal_graph_page

    causal_graph_page()


def test_a_recording_fills_the_page(tmp_path, monkeypatch):
    run = audit("by_context", "--pairs", 4, "--protocol", "all").json["run"]
    store = Store()
    recorded.write_recording(store, find_run(store, run), "audit", tmp_path / "audit.jsonl.gz")
    monkeypatch.setattr(recorded, "RECORDINGS", tmp_path)
    # The canvas needs a browser.
    monkeypatch.setattr("tugtest.ui.causal.graph_panel.graph_editor", lambda *nodes, **options: None)
    app = AppTest.from_function(causal_graph, default_timeout=60)
    app.query_params.update(schema="admissions", protocol="reminder")

    def shown():
        assert not app.run().exception
        return " ".join(element.proto.body for element in app.get("html"))

    text = shown()
    assert "recorded: 4 cases, reminder scores" in text and "Changing gender moved the score by 0.10" in text
    next(menu for menu in app.selectbox if menu.label == "Graph").set_value(1)
    assert "reported by" in shown()
    assert app.session_state["causal-desk"].place.run == "recorded-audit"
