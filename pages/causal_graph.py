from tugtest.ui.causal.page import causal_graph_page

causal_graph_page()
