from tugtest.ui.your_data.page import your_data_page

your_data_page()
