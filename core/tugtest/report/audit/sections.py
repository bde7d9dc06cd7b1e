"""The audit results, section by section."""

from tugtest.report.audit import fields, shifts
from tugtest.report.audit.published import published
from tugtest.report.audit.remedy import REMEDY
from tugtest.report.audit.study import Study
from tugtest.report.audit.tables import tables
from tugtest.report.blocks import Section

# In a report, the memos stand in for this one.
ONE_AUDIT = Section("One audit", fields.one_audit, fields.audit_choices)
_BY_FIELD = Section("Verdicts by field", fields.by_field, fields.temperature_choices, fields.TEMPERATURES)
_COVERAGE = Section("Coverage and shift", shifts.shift_against, shifts.against_choices, shifts.AGAINST)
_PUBLISHED = Section("Published findings", published)
# These have no place in the memo of a single audit.
ACROSS_CELLS = (_BY_FIELD, _COVERAGE, _PUBLISHED)
SECTIONS: tuple[Section[Study], ...] = (
    _BY_FIELD,
    ONE_AUDIT,
    REMEDY,
    _COVERAGE,
    Section("By role", shifts.by_role),
    Section("Controls", shifts.controls, shifts.control_choices, shifts.MEASURE),
    Section("Scorecard", tables),
    _PUBLISHED,
)
