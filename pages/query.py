from tugtest.ui.editors.query import QueryEditor
from tugtest.ui.trying.page import try_page

try_page(QueryEditor())
