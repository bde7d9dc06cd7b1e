import pytest
from report_support import write_sheet


@pytest.fixture
def rubric(tmp_path):
    return {"task": "rubric", "data": write_sheet(tmp_path / "marks.csv")}
