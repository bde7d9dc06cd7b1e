from tugtest.ui.your_data.review import review_page

review_page()
