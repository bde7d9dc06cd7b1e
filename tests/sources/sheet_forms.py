"""One small rubric sheet, and ways to save it."""

import csv
import io

import openpyxl
import xlwt

from support import tugtest

QUESTION = "Why does a cart slow down?"
HEADER = [
    "id",
    "question",
    "answer",
    "score",
    "Names the force (1.5)",
    "Gives its direction (2)",
    "Uses units",
]
ROWS = [
    [
        "007",
        QUESTION,
        "Friction, which acts backwards;\nit’s 3 N – café physics.",
        "4.5",
        "TRUE",
        "TRUE",
        "TRUE",
    ],
    ["008", QUESTION, "None", "0", "FALSE", "FALSE", "FALSE"],
    ["009", QUESTION, "NA", "1.5", "TRUE", "FALSE", "FALSE"],
    ["010", QUESTION, 'A "drag" of 2 N pulls it back.', "3", "FALSE", "TRUE", "TRUE"],
]
SHEET = [HEADER, *ROWS]
TOTALS = [4.5, 0, 1.5, 3]


def separated(lines, separator=",", encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **dialect).writerows(lines)
    return text.getvalue().encode(encoding)


def replaced(lines, replacements):
    return [[replacements.get(cell, cell) for cell in line] for line in lines]


def with_cell(lines, row, column, text):
    """`row` counts from 1, as messages do."""
    copy = [list(line) for line in lines]
    copy[row - 1][column] = text
    return copy


def typed(lines):
    return replaced(lines, {"TRUE": True, "FALSE": False, "4.5": 4.5, "0": 0, "1.5": 1.5, "3": 3.0})


def xlsx(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    if change:
        change(book)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def xls(lines):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for row, line in enumerate(lines):
        for column, value in enumerate(line):
            sheet.write(row, column, value)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def save(folder, files):
    """The path of the only file, or the folder. A file is bytes, text, or lines for a CSV."""
    folder = folder / "class"
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        data = separated(data) if isinstance(data, list) else data
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder / next(iter(files)) if len(files) == 1 else folder


def check(task, path):
    return tugtest("check", task, "--data", path, "--json")


def values(finished, key):
    return [example[key] for example in finished.json["examples"]]
