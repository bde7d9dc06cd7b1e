from tugtest.ui.results.mediation import MEDIATION
from tugtest.ui.results.page import results_page

results_page(MEDIATION)
