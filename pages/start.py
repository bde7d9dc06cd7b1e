from tugtest.ui.start_page import start_page

start_page()
