from tugtest.ui.editors.claim import ClaimEditor
from tugtest.ui.trying.page import try_page

try_page(ClaimEditor())
