from tugtest.ui.runs_page.page import runs_page

runs_page()
