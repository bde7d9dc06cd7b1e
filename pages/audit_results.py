from tugtest.ui.results.audit import AUDIT
from tugtest.ui.results.page import results_page

results_page(AUDIT)
