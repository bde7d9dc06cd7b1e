from tugtest.ui.editors.rubric import RubricEditor
from tugtest.ui.trying.page import try_page

try_page(RubricEditor())
